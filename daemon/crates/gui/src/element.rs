//! The elements of one `.gui` file, as they are written.

use std::sync::Arc;

use hoi4d_index::{SourceError, SourceFile};
use hoi4d_scene::{Align, Point};
use hoi4d_syntax::{Node, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Container,
    Background,
    Icon,
    Button,
    Checkbox,
    Text,
    EditBox,
    Grid,
    List,
    Scrollbar,
}

/// Each key that opens an element. The first of a type is the one that is written.
const TYPES: [(&str, Type); 25] = [
    ("containerWindowType", Type::Container),
    ("windowType", Type::Container),
    ("eu3dialogtype", Type::Container),
    ("dropDownBoxType", Type::Container),
    ("background", Type::Background),
    ("iconType", Type::Icon),
    ("shieldType", Type::Icon),
    ("slider", Type::Icon),
    ("track", Type::Icon),
    ("increaseButton", Type::Icon),
    ("decreaseButton", Type::Icon),
    ("buttonType", Type::Button),
    ("guiButtonType", Type::Button),
    ("expandButton", Type::Button),
    ("checkboxType", Type::Checkbox),
    ("instantTextBoxType", Type::Text),
    ("textBoxType", Type::Text),
    ("editBoxType", Type::EditBox),
    ("gridBoxType", Type::Grid),
    ("listboxType", Type::List),
    ("smoothListboxType", Type::List),
    ("OverlappingElementsBoxType", Type::List),
    ("extendedScrollbarType", Type::Scrollbar),
    ("scrollbarType", Type::Scrollbar),
    ("expandedWindow", Type::Container),
];

impl Type {
    pub(crate) fn of(node: Node<'_>) -> Option<Type> {
        let key = node.key().filter(|_| node.is_block())?;
        TYPES.iter().find(|(own, _)| key.is(own)).map(|&(_, kind)| kind)
    }

    /// The key for a caller's word, which is a key or a [`Type::name`].
    pub(crate) fn key_for(word: &str) -> Option<(&'static str, Type)> {
        let fits = |text: &str| text.eq_ignore_ascii_case(word);
        TYPES.into_iter().find(|(key, kind)| fits(key) || fits(kind.name()))
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Type::Container => "container",
            Type::Background => "background",
            Type::Icon => "icon",
            Type::Button => "button",
            Type::Checkbox => "checkbox",
            Type::Text => "text",
            Type::EditBox => "editBox",
            Type::Grid => "grid",
            Type::List => "list",
            Type::Scrollbar => "scrollbar",
        }
    }

    pub(crate) fn is_clickable(self) -> bool {
        matches!(self, Type::Button | Type::Checkbox)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Length {
    Pixels(f32),
    /// `50%`: that share of the parent.
    Share(f32),
    /// `50%%`: as far as that share of the parent.
    Reach(f32),
}

/// Across and down.
pub(crate) type Pair = [Option<Length>; 2];

/// Larger numbers are no coordinates, and would lose the precision of the rest.
pub(crate) const FARTHEST: f32 = 1e6;

impl Length {
    pub(crate) fn of(node: Node<'_>) -> Option<Length> {
        let text = node.resolved()?.text();
        let digits = text.trim_end_matches('%');
        let number =
            digits.trim_end_matches('f').parse::<f32>().ok().filter(|it| it.is_finite())?;
        let number = number.clamp(-FARTHEST, FARTHEST);
        Some(match text.len() - digits.len() {
            0 => Length::Pixels(number),
            1 => Length::Share(number / 100.0),
            _ => Length::Reach(number / 100.0),
        })
    }

    pub(crate) fn within(self, whole: f32) -> f32 {
        match self {
            Length::Pixels(pixels) => pixels,
            Length::Share(share) | Length::Reach(share) => {
                (share * whole).clamp(-FARTHEST, FARTHEST)
            }
        }
    }
}

/// Either spelling of a pair: `x` and `y`, or `width` and `height`.
pub(crate) fn pair(block: Option<Node<'_>>) -> Pair {
    let part = |keys: [&str; 2]| keys.iter().find_map(|key| Length::of(last(block?, key)?));
    [part(["x", "width"]), part(["y", "height"])]
}

pub(crate) fn pixels(pair: Pair) -> Point {
    let [x, y] = pair.map(|part| part.map_or(0.0, |length| length.within(0.0)));
    Point::new(x, y)
}

/// Of a key that is written twice, the later one is taken to count.
pub(crate) fn last<'a>(block: Node<'a>, key: &str) -> Option<Node<'a>> {
    block.all(key).last()
}

/// A point of a rectangle, as shares of its sides. Nothing for a word that names none.
pub(crate) fn anchor(word: &str) -> Option<Point> {
    let (x, y) = match &*word.to_ascii_lowercase() {
        "upper_left" => (0.0, 0.0),
        "center_up" | "center_upper" => (0.5, 0.0),
        "upper_right" => (1.0, 0.0),
        "center_left" => (0.0, 0.5),
        "center" => (0.5, 0.5),
        "center_right" => (1.0, 0.5),
        "lower_left" => (0.0, 1.0),
        "center_down" | "center_lower" => (0.5, 1.0),
        "lower_right" => (1.0, 1.0),
        _ => return None,
    };
    Some(Point::new(x, y))
}

pub(crate) struct Element {
    pub(crate) kind: Type,
    /// As it is written, in lower case.
    pub(crate) key: Box<str>,
    pub(crate) name: Arc<str>,
    pub(crate) span: Span,
    pub(crate) line: u32,
    /// Where it rests, after any sliding in.
    pub(crate) position: Pair,
    pub(crate) size: Pair,
    pub(crate) least: Pair,
    pub(crate) most: Pair,
    pub(crate) orientation: Point,
    pub(crate) origo: Point,
    /// Left, top, right and bottom.
    pub(crate) margin: [f32; 4],
    pub(crate) scale: f32,
    pub(crate) sprite: Option<String>,
    pub(crate) frame: Option<f32>,
    pub(crate) text: Option<String>,
    pub(crate) font: Option<String>,
    pub(crate) text_colour: Option<String>,
    pub(crate) tooltip: Option<String>,
    pub(crate) format: String,
    pub(crate) down: Align,
    pub(crate) border: Point,
    pub(crate) slot: Pair,
    pub(crate) max_slots: [Option<usize>; 2],
    pub(crate) spacing: f32,
    /// The names of its scrollbars, across and down.
    pub(crate) scrollbars: [Option<String>; 2],
    pub(crate) is_horizontal: Option<bool>,
    /// How far along a scrollbar starts.
    pub(crate) start_share: f32,
    pub(crate) is_full_screen: bool,
    pub(crate) clips: bool,
    pub(crate) is_fixed: bool,
    pub(crate) is_hidden: bool,
    pub(crate) is_rotated: bool,
    pub(crate) lets_clicks_through: bool,
    /// Whether it does something without a scripted GUI, as a web link does.
    pub(crate) acts_alone: bool,
    pub(crate) has_shortcut: bool,
    pub(crate) keeps_scrollbars: bool,
    pub(crate) children: Vec<Arc<Element>>,
}

impl Element {
    fn read(node: Node<'_>, kind: Type) -> Element {
        let get = |keys: &[&str]| keys.iter().find_map(|key| last(node, key));
        let text = |keys: &[&str]| {
            let mut texts = keys.iter().filter_map(|key| last(node, key)?.resolved());
            texts.find(|it| !it.bytes.is_empty()).map(|it| it.text().into_owned())
        };
        let flag = |keys: &[&str]| text(keys).map(|it| it.eq_ignore_ascii_case("yes") || it == "1");
        let is = |keys: &[&str]| flag(keys) == Some(true);
        let number = |node: Option<Node<'_>>| Some(Length::of(node?)?.within(0.0));
        let point = |key| text(&[key]).and_then(|it| anchor(&it)).unwrap_or_default();
        let has_sprite = matches!(kind, Type::Icon | Type::Button | Type::Checkbox);
        let mut size = pair(get(&["size"]));
        if matches!(kind, Type::Text | Type::EditBox) {
            let most = ["maxWidth", "maxHeight"].map(|key| get(&[key]).and_then(Length::of));
            size = [0, 1].map(|axis| most[axis].or(size[axis]));
        }
        let slots = pixels(pair(get(&["max_slots"])));
        let count = |key, other: f32| Some(number(get(&[key])).unwrap_or(other) as usize);
        let [least, start, most] =
            ["minValue", "startValue", "maxValue"].map(|key| number(get(&[key])).unwrap_or(0.0));
        Element {
            kind,
            key: node.key().map(|it| it.text().to_ascii_lowercase()).unwrap_or_default().into(),
            name: text(&["name"]).unwrap_or_default().into(),
            span: node.span(),
            line: node.line(),
            position: pair(get(&["show_position", "position"])),
            size,
            least: pair(get(&["size"]).and_then(|it| it.get("min"))),
            most: pair(get(&["size"]).and_then(|it| it.get("max"))),
            orientation: point("orientation"),
            origo: if has_sprite && is(&["centerposition"]) {
                Point::new(0.5, 0.5)
            } else {
                point("origo")
            },
            margin: ["left", "top", "right", "bottom"]
                .map(|side| number(get(&["margin"]).and_then(|it| it.get(side))).unwrap_or(0.0)),
            scale: number(get(&["scale"])).map_or(1.0, |scale| scale.clamp(0.0, 100.0)),
            sprite: text(&["quadTextureSprite", "spriteType"]),
            frame: number(get(&["frame"])),
            text: text(&["buttonText", "text"]),
            font: text(&["buttonFont", "font"]),
            text_colour: text(&["text_color_code"]),
            tooltip: text(&["pdx_tooltip", "pdx_tooltip_delayed"]),
            format: text(&["format"]).unwrap_or_default().to_ascii_lowercase(),
            down: align(&text(&["vertical_alignment"]).unwrap_or_default().to_ascii_lowercase()),
            border: pixels(pair(get(&["borderSize"]))),
            slot: pair(get(&["slotsize"])),
            max_slots: [
                count("max_slots_horizontal", slots.x),
                count("max_slots_vertical", slots.y),
            ]
            .map(|count| count.filter(|&it| it > 0)),
            spacing: number(get(&["spacing"])).unwrap_or(0.0),
            scrollbars: [
                text(&["horizontalScrollbar"]),
                text(&["verticalScrollbar", "scrollbarType"]),
            ],
            is_horizontal: flag(&["add_horizontal", "horizontal"]),
            start_share: ((start - least) / (most - least).max(1e-3)).clamp(0.0, 1.0),
            is_full_screen: is(&["fullScreen"]),
            clips: flag(&["clipping"]) != Some(false),
            is_fixed: is(&["fixedsize"]),
            is_hidden: is(&["hide"]) || node.key_is("expandedWindow"),
            is_rotated: number(get(&["rotation"])).is_some_and(|angle| angle != 0.0),
            lets_clicks_through: is(&["alwaystransparent", "allwaystransparent"]),
            acts_alone: get(&["web_link"]).is_some() || node.key_is("expandButton"),
            has_shortcut: text(&["shortcut"]).is_some(),
            keeps_scrollbars: flag(&["autohide_scrollbars"]) == Some(false),
            children: elements_in(node),
        }
    }

    /// Itself and all inside it, in source order.
    pub(crate) fn all(self: &Arc<Element>) -> Vec<&Arc<Element>> {
        let (mut all, mut open) = (Vec::new(), vec![self]);
        while let Some(element) = open.pop() {
            all.push(element);
            open.extend(element.children.iter().rev());
        }
        all
    }

    pub(crate) fn is_named(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    pub(crate) fn place(&self) -> (Span, u32) {
        (self.span, self.line)
    }
}

pub(crate) fn align(word: &str) -> Align {
    match word {
        "center" | "centre" => Align::Centre,
        "right" | "bottom" => Align::End,
        _ => Align::Start,
    }
}

fn elements_in(block: Node<'_>) -> Vec<Arc<Element>> {
    let read = |node| Some(Arc::new(Element::read(node, Type::of(node)?)));
    block.children().filter_map(read).collect()
}

pub(crate) struct GuiFile {
    pub(crate) roots: Vec<Arc<Element>>,
}

impl GuiFile {
    pub(crate) fn of(file: SourceFile<'_>) -> Result<Arc<GuiFile>, SourceError> {
        file.cached(|| {
            let script = file.script()?;
            let blocks = script.root().all("guiTypes");
            let roots: Vec<_> = blocks.flat_map(|block| elements_in(block)).collect();
            let count: usize = roots.iter().map(|root| root.all().len()).sum();
            Ok((GuiFile { roots }, count * (size_of::<Element>() + 200)))
        })
    }

    /// The element with this span, after those that hold it.
    pub(crate) fn path_to(&self, span: Span) -> Vec<Arc<Element>> {
        let holder = |among: &[Arc<Element>]| among.iter().find(|it| it.span.covers(span)).cloned();
        std::iter::successors(holder(&self.roots), |outer| holder(&outer.children)).collect()
    }
}
