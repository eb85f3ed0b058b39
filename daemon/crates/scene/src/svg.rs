//! A scene as one SVG file, with its images inside.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use hashbrown::HashMap;
use hoi4d_raster::{Colour, Image, Point, Rect, Shape};
use tiny_skia::Pixmap;

use crate::paint::{Painter, View};
use crate::png::png_of;
use crate::{Figure, Fit, Form, Group, Item, Label, Placed, Scene};

/// Text in a bitmap font becomes an image, of at most this many pixels a side.
const MAX_TEXT_SIDE: f32 = 4096.0;

pub(crate) fn svg(scene: &Scene) -> io::Result<Vec<u8>> {
    let mut writer = Writer { out: Vec::new(), images: HashMap::new(), ids: 0 };
    let Rect { x, y, width, height } = scene.bounds;
    write!(
        writer.out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="{x} {y} {width} {height}" font-family="'DejaVu Sans Condensed','Segoe UI',sans-serif" stroke-miterlimit="2" xml:space="preserve"><title>{}</title>"#,
        escaped(&scene.title),
    )?;
    writer.figure(&Figure::rect(scene.bounds).filled(scene.background))?;
    scene.items.iter().try_for_each(|item| writer.item(item))?;
    writeln!(writer.out, "</svg>")?;
    Ok(writer.out)
}

/// For the content of an element. XML cannot hold control characters in any form.
pub(crate) fn escaped(text: &str) -> String {
    let is_illegal =
        |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
    html_escape::encode_text(&text.replace(is_illegal, " ")).into_owned()
}

pub(crate) fn data_url(width: u32, height: u32, pixels: &[u8]) -> io::Result<String> {
    Ok(format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png_of(width, height, pixels)?)))
}

struct Writer {
    out: Vec<u8>,
    /// The id of each image that has been written.
    images: HashMap<*const Image, usize>,
    ids: usize,
}

impl Writer {
    fn new_id(&mut self) -> usize {
        self.ids += 1;
        self.ids
    }

    fn item(&mut self, item: &Item) -> io::Result<()> {
        let has_pixels = |label: &Label| {
            let mut glyphs = label.paragraph.lines.iter().flat_map(|line| &line.glyphs);
            glyphs.any(|glyph| matches!(glyph.shape, Shape::Pixels(..)))
        };
        match item {
            Item::Figure(figure) => self.figure(figure),
            Item::Image(placed) => self.image(placed),
            Item::Label(label) if has_pixels(label) => self.painted(item),
            Item::Label(label) => self.label(label),
            Item::Group(group) => self.group(group),
        }
    }

    fn figure(&mut self, Figure { form, fill, stroke }: &Figure) -> io::Result<()> {
        let out = &mut self.out;
        let listed = |points: &[Point]| -> String {
            points.iter().map(|point| format!("{},{} ", point.x, point.y)).collect()
        };
        match form {
            Form::Rect(rect, radius) => write!(out, r#"<rect {} rx="{radius}""#, Place(*rect)),
            Form::Ellipse(rect) => {
                let (Point { x, y }, rx, ry) = (rect.centre(), rect.width / 2.0, rect.height / 2.0);
                write!(out, r#"<ellipse cx="{x}" cy="{y}" rx="{rx}" ry="{ry}""#)
            }
            Form::Polygon(points) => write!(out, r#"<polygon points="{}""#, listed(points)),
            Form::Line(points) => write!(out, r#"<polyline points="{}""#, listed(points)),
        }?;
        match fill {
            Some(colour) => write!(out, " {}", Ink("fill", *colour)),
            None => write!(out, r#" fill="none""#),
        }?;
        if let Some(stroke) = stroke {
            write!(out, r#" {} stroke-width="{}""#, Ink("stroke", stroke.colour), stroke.width)?;
            if let Some([dash, gap]) = stroke.dash {
                write!(out, r#" stroke-dasharray="{dash} {gap}""#)?;
            }
        }
        writeln!(out, "/>")
    }

    fn image(&mut self, Placed { cutout, rect, fit, opacity }: &Placed) -> io::Result<()> {
        let (image, Rect { x, y, width, height }) = (self.define(&cutout.image)?, cutout.source);
        let part = |place| {
            let style =
                if *fit == Fit::Sharp { r#" style="image-rendering:pixelated""# } else { "" };
            format!(
                r##"<svg {} viewBox="{x} {y} {width} {height}" preserveAspectRatio="none" opacity="{opacity}"{style}><use href="#i{image}"/></svg>"##,
                Place(place),
            )
        };
        if *fit != Fit::Tiled {
            return writeln!(self.out, "{}", part(*rect));
        }
        let id = self.new_id();
        writeln!(
            self.out,
            r#"<pattern id="i{id}" patternUnits="userSpaceOnUse" {}>{}</pattern><rect {} fill="url(#i{id})"/>"#,
            Place(Rect { width, height, ..*rect }),
            part(Rect::new(0.0, 0.0, width, height)),
            Place(*rect),
        )
    }

    fn define(&mut self, image: &Arc<Image>) -> io::Result<usize> {
        if let Some(&id) = self.images.get(&Arc::as_ptr(image)) {
            return Ok(id);
        }
        let id = self.new_id();
        self.images.insert(Arc::as_ptr(image), id);
        let url = data_url(image.width(), image.height(), image.pixels().as_flattened())?;
        write!(
            self.out,
            r#"<defs><image id="i{id}" {} href="{url}"/></defs>"#,
            Place(image.bounds())
        )?;
        Ok(id)
    }

    fn painted(&mut self, item: &Item) -> io::Result<()> {
        let Rect { x, y, width, height } = item.bounds();
        let [width, height] = [width, height].map(|side| side.ceil().min(MAX_TEXT_SIDE));
        let rect = Rect::new(x.floor(), y.floor(), width, height);
        let Some(mut pixels) = Pixmap::new(width as u32, height as u32) else { return Ok(()) };
        let view = View { scale: 1.0, offset: Point::new(-rect.x, -rect.y) };
        Painter::default().paint(&mut pixels, std::slice::from_ref(item), view);
        let url = data_url(width as u32, height as u32, &pixels.take_demultiplied())?;
        writeln!(self.out, r#"<image {} href="{url}"/>"#, Place(rect))
    }

    /// Each line is given its length, so that it fits whichever font the reader has.
    fn label(&mut self, label: &Label) -> io::Result<()> {
        let (out, font) = (&mut self.out, &label.paragraph.font);
        for (line, corner) in label.lines().filter(|(line, _)| !line.glyphs.is_empty()) {
            let (Point { x, y }, size) = (corner.moved(0.0, font.ascent()), font.size);
            write!(
                out,
                r#"<text x="{x:.1}" y="{y:.1}" font-size="{size}" textLength="{:.1}" lengthAdjust="spacingAndGlyphs"{}"#,
                line.width(),
                if font.bold { r#" font-weight="bold""# } else { "" },
            )?;
            if let Some(halo) = label.halo {
                let (ink, width) = (Ink("stroke", halo), label.halo_width());
                write!(
                    out,
                    r#" {ink} stroke-width="{width}" stroke-linejoin="round" paint-order="stroke""#
                )?;
            }
            write!(out, ">")?;
            for run in line.glyphs.chunk_by(|a, b| a.colour == b.colour) {
                let text: String = run.iter().map(|glyph| glyph.letter).collect();
                write!(out, "<tspan {}>{}</tspan>", Ink("fill", run[0].colour), escaped(&text))?;
            }
            writeln!(out, "</text>")?;
        }
        Ok(())
    }

    fn group(&mut self, Group { items, scale, offset, clip, opacity }: &Group) -> io::Result<()> {
        let mut clipped = String::new();
        if let Some(clip) = clip {
            let id = self.new_id();
            write!(self.out, r#"<clipPath id="i{id}"><rect {}/></clipPath>"#, Place(*clip))?;
            clipped = format!(r#" clip-path="url(#i{id})""#);
        }
        let Point { x, y } = offset;
        writeln!(
            self.out,
            r#"<g opacity="{opacity}"{clipped}><g transform="matrix({scale} 0 0 {scale} {x} {y})">"#
        )?;
        items.iter().try_for_each(|item| self.item(item))?;
        writeln!(self.out, "</g></g>")
    }
}

struct Place(Rect);

impl Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Rect { x, y, width, height } = self.0;
        write!(formatter, r#"x="{x}" y="{y}" width="{width}" height="{height}""#)
    }
}

/// `fill` or `stroke`, with its opacity.
struct Ink(&'static str, Colour);

impl Display for Ink {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Ink(name, Colour([red, green, blue, alpha])) = *self;
        write!(formatter, r##"{name}="#{red:02x}{green:02x}{blue:02x}""##)?;
        if alpha < 255 {
            write!(formatter, r#" {name}-opacity="{:.2}""#, f32::from(alpha) / 255.0)?;
        }
        Ok(())
    }
}
