//! How a sprite looks: its size, and its pixels for a frame and a state.

use std::sync::Arc;

use hoi4d_scene::{
    Art, Colour, Cutout, Figure, Fit, Group, Image, Item, Placed, Point, Rect, theme,
};
use hoi4d_syntax::{Node, Token};

use crate::element::{Type, pair, pixels};

/// Of an icon whose texture cannot be measured.
const GUESSED_SIDE: f32 = 32.0;

pub(crate) struct Look {
    pub(crate) size: Point,
    /// Whether the size is the sprite's own, and no guess.
    pub(crate) is_measured: bool,
    pub(crate) lets_clicks_through: bool,
    pub(crate) textures: Vec<String>,
    /// What is drawn only roughly.
    pub(crate) note: Option<&'static str>,
    form: Form,
}

enum Form {
    Plain(Cutout),
    Tile(Cutout, Point, Fit),
    Bar {
        full: Fill,
        empty: Fill,
        share: f32,
        is_horizontal: bool,
    },
    /// With whether its name says that it is see-through.
    Missing(bool),
}

enum Fill {
    Texture(Cutout),
    Flat(Colour),
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Tone {
    #[default]
    Normal,
    Bright,
    Grey,
}

#[derive(Default)]
pub(crate) struct Pose<'a> {
    /// Counted from 1 or, for a progress bar, in percent.
    pub(crate) frame: Option<f32>,
    pub(crate) seconds: f32,
    pub(crate) tone: Tone,
    /// Whose flag a shield shows.
    pub(crate) country: Option<&'a str>,
}

impl Look {
    pub(crate) fn of(art: &Art<'_>, name: &str, pose: &Pose<'_>) -> Look {
        let mut look = Look::missing(name);
        // An image that a scenario leaves open is no missing sprite.
        let Some(sprite) = Some(name).filter(|it| !it.contains('[')).and_then(|it| art.sprite(it))
        else {
            return look;
        };
        let node = sprite.node();
        let paths = [sprite.texture_path(), node.text_of("textureFile2").map(Into::into)];
        let paths = paths.map(|path| path.filter(|it| !it.is_empty()));
        look.textures = paths.iter().flatten().cloned().collect();
        let [first, second] = paths.map(|path| art.texture(&path?));
        look.lets_clicks_through = ["allwaystransparent", "alwaystransparent"]
            .iter()
            .any(|key| node.boolean_of(key) == Some(true));
        let stated = Some(pixels(pair(node.get("size")))).filter(|it| it.x > 0.0 && it.y > 0.0);
        let own = |cutout: &Cutout| Point::new(cutout.source.width, cutout.source.height);
        if node.key_is("progressbartype") {
            let size = stated.or(first.as_ref().map(|it| own(&it.clone().into())));
            let fill = |image: Option<Arc<Image>>, key, usual| match image {
                Some(image) => Fill::Texture(image.into()),
                None => Fill::Flat(
                    colour_of(node.get(key)).filter(|it| *it != Colour::WHITE).unwrap_or(usual),
                ),
            };
            let effect = node.text_of("effectFile").unwrap_or_default();
            look.note =
                effect.contains("radial").then_some("radial progress bars are drawn straight");
            look.form = Form::Bar {
                full: fill(first, "color", theme::LINE),
                empty: fill(second, "colortwo", theme::PANEL),
                share: (pose.frame.unwrap_or(50.0) / 100.0).clamp(0.0, 1.0),
                is_horizontal: node.boolean_of("horizontal") != Some(false),
            };
            (look.size, look.is_measured) = (size.unwrap_or(look.size), size.is_some());
            return look;
        }
        let Some(image) = first else {
            look.size = stated.unwrap_or(look.size);
            return look;
        };
        let frame = match node.number_of("animation_rate_fps") {
            Some(rate) if node.key_is("frameAnimatedSpriteType") => {
                animated_frame(node, sprite.frames(), rate, pose.seconds.into())
            }
            _ => pose.frame.unwrap_or(1.0) as u32,
        };
        let mut cutout = sprite.frame(image, frame);
        if node.key_is("maskedShieldType") {
            cutout = shield(art, &cutout, second.as_deref(), pose.country);
        }
        if node.get("animation").is_some() {
            look.note = Some("the shader animations of sprites are not drawn");
        }
        let cutout = toned(cutout, pose.tone);
        (look.size, look.is_measured) = (own(&cutout), true);
        look.form = if node.key_is("corneredTileSpriteType") {
            look.size = stated.unwrap_or(look.size);
            let fit = if node.boolean_of("tilingCenter") == Some(true) {
                Fit::Tiled
            } else {
                Fit::Smooth
            };
            Form::Tile(cutout, pixels(pair(node.get("borderSize"))), fit)
        } else {
            Form::Plain(cutout)
        };
        look
    }

    /// Many of the game's sprites have their size in their name, as `GFX_button_123x34` does.
    fn missing(name: &str) -> Look {
        let size = name.split('_').find_map(|word| {
            let (width, height) = word.split_once('x')?;
            Some(Point::new(width.parse::<u16>().ok()?.into(), height.parse::<u16>().ok()?.into()))
        });
        let name = name.to_ascii_lowercase();
        Look {
            size: size.unwrap_or(Point::new(GUESSED_SIDE, GUESSED_SIDE)),
            is_measured: false,
            lets_clicks_through: false,
            textures: Vec::new(),
            note: None,
            form: Form::Missing(name.contains("transparent") || name.contains("empty")),
        }
    }

    /// Whether it takes the size of its element or container.
    pub(crate) fn stretches(&self) -> bool {
        matches!(self.form, Form::Tile(..) | Form::Missing(_))
    }

    /// Whether every pixel is see-through.
    pub(crate) fn is_blank(&self) -> bool {
        match &self.form {
            Form::Plain(cutout) | Form::Tile(cutout, ..) => pixels_of(cutout).all(|it| it[3] == 0),
            _ => false,
        }
    }

    /// Whether it is see-through at a point, where `rect` is its place.
    pub(crate) fn is_clear_at(&self, rect: Rect, at: Point) -> bool {
        let Form::Plain(cutout) = &self.form else { return self.is_blank() };
        sample(cutout, (at.x - rect.x) / rect.width, (at.y - rect.y) / rect.height)[3] == 0
    }

    pub(crate) fn item(&self, kind: Type, rect: Rect) -> Option<Item> {
        Some(match &self.form {
            Form::Plain(cutout) => Placed::new(cutout.clone(), rect).into(),
            Form::Tile(cutout, border, fit) => Item::nine_slice(cutout, *border, rect, *fit),
            Form::Bar { full, empty, share, is_horizontal } => {
                let (width, height) = (rect.width * share, rect.height * share);
                let part = match is_horizontal {
                    true => Rect { width, ..rect },
                    false => Rect { y: rect.bottom() - height, height, ..rect },
                };
                let filled =
                    (*share > 0.0).then(|| Group::clipped(vec![full.item(rect)], part).into());
                Group::of([empty.item(rect)].into_iter().chain(filled).collect()).into()
            }
            Form::Missing(true) => return None,
            Form::Missing(_)
                if kind == Type::Background
                    || rect.width > 2.0 * rect.height
                    || rect.height > 200.0 =>
            {
                Figure::rounded(rect.grown(-0.5), 3.0)
                    .filled(theme::PANEL)
                    .stroked(theme::BORDER, 1.0)
                    .into()
            }
            Form::Missing(_) => {
                Group { opacity: 0.7, ..Group::of(vec![Item::placeholder(rect)]) }.into()
            }
        })
    }
}

impl Fill {
    fn item(&self, rect: Rect) -> Item {
        match self {
            Fill::Texture(cutout) => Placed::new(cutout.clone(), rect).into(),
            Fill::Flat(colour) => Figure::rect(rect).filled(*colour).into(),
        }
    }
}

fn colour_of(block: Option<Node<'_>>) -> Option<Colour> {
    let mut parts = block?.items().filter_map(Token::number).map(|part| (part * 255.0) as u8);
    Some(Colour([parts.next()?, parts.next()?, parts.next()?, 255]))
}

fn animated_frame(sprite: Node<'_>, frames: u32, rate: f64, seconds: f64) -> u32 {
    let period = f64::from(frames) / rate + sprite.number_of("pause_on_loop").unwrap_or(0.0);
    let seconds =
        if sprite.boolean_of("looping") == Some(false) { seconds } else { seconds % period };
    ((seconds * rate) as u32).saturating_add(1)
}

fn pixels_of(Cutout { image, source }: &Cutout) -> impl Iterator<Item = [u8; 4]> {
    let rows = image.pixels().chunks(image.width() as usize).skip(source.y as usize);
    let columns = source.x as usize..source.right() as usize;
    rows.take(source.height as usize).flat_map(move |row| row[columns.clone()].iter().copied())
}

/// The pixel at shares of a cutout's sides.
fn sample(Cutout { image, source }: &Cutout, across: f32, down: f32) -> [u8; 4] {
    let x = ((source.x + across * source.width) as u32).min(image.width() - 1);
    let y = ((source.y + down * source.height) as u32).min(image.height() - 1);
    image.pixels()[(y * image.width() + x) as usize]
}

fn redrawn(cutout: &Cutout, change: impl FnMut((usize, [u8; 4])) -> [u8; 4]) -> Cutout {
    let pixels = pixels_of(cutout).enumerate().map(change).collect();
    Arc::new(Image::new(cutout.source.width as u32, cutout.source.height as u32, pixels)).into()
}

fn toned(cutout: Cutout, tone: Tone) -> Cutout {
    if tone == Tone::Normal {
        return cutout;
    }
    redrawn(&cutout, |(_, [red, green, blue, alpha])| {
        let grey = ((u16::from(red) * 3 + u16::from(green) * 6 + u16::from(blue)) / 13) as u8;
        let [red, green, blue] = match tone {
            Tone::Grey => [grey; 3],
            _ => [red, green, blue].map(|part| part.saturating_add(26)),
        };
        [red, green, blue, alpha]
    })
}

/// The country's flag, cut out by the mask, under the overlay.
fn shield(art: &Art<'_>, overlay: &Cutout, mask: Option<&Image>, country: Option<&str>) -> Cutout {
    let flag = country.and_then(|tag| art.flag(tag));
    let (width, height) = (overlay.source.width as usize, overlay.source.height as usize);
    redrawn(overlay, |(at, above)| {
        // The mask lies in the middle of the overlay, and the flag fills the mask.
        let (inner_width, inner_height) =
            mask.map_or((width, height), |it| (it.width() as usize, it.height() as usize));
        let x = (at % width + inner_width / 2).wrapping_sub(width / 2);
        let y = (at / width + inner_height / 2).wrapping_sub(height / 2);
        if x >= inner_width || y >= inner_height {
            return above;
        }
        let shares = (x as f32 / inner_width as f32, y as f32 / inner_height as f32);
        let below = flag.as_ref().map_or(theme::BORDER.0, |it| sample(it, shares.0, shares.1));
        let top = f32::from(above[3]) / 255.0;
        let under = mask.map_or(1.0, |it| f32::from(it.pixels()[y * inner_width + x][3]) / 255.0)
            * (1.0 - top);
        let mix = |part: usize| {
            (f32::from(above[part]) * top + f32::from(below[part]) * under) / (top + under)
        };
        [mix(0), mix(1), mix(2), (top + under) * 255.0].map(|part| part.round() as u8)
    })
}
