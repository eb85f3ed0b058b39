//! Layout helpers: rows, columns and the like, compiled to plain containers with fixed positions.

use std::collections::BTreeMap;

use hoi4d_edit::{check_id, check_script};
use hoi4d_scene::{Art, Point, Wrap};
use hoi4d_tool::{Object, ToolError};
use serde_json::{Value, json};

use super::parts::{Arrangement, Entry, Helper, Part};
use super::pieces::{Piece, Placed, pile, scripts, table};
use super::{fields, invalid};
use crate::element::{Type, pair, pixels};
use crate::look::{Look, Pose};

const MAX_PARTS: usize = 2000;
const MAX_DEPTH: usize = 32;
const GAP: f32 = 8.0;
const CARD_PADDING: f32 = 16.0;
const TEXT_WIDTH: f32 = 200.0;
const LIST_HEIGHT: f32 = 240.0;
/// Left beside a list's rows for its scrollbar.
const BAR_ROOM: f32 = 20.0;

/// Top-level containers, each with its name.
pub(super) type Windows = Vec<(String, String)>;

pub(super) struct Compiler<'a> {
    art: &'a Art<'a>,
    templates: Option<&'a BTreeMap<String, Part>>,
    /// The containers of rows.
    windows: Windows,
    entries: Vec<Entry>,
    count: usize,
}

/// What a part takes from those above it.
#[derive(Clone)]
struct Inherited {
    /// For a part that has none.
    name: String,
    /// Before each name inside a template.
    prefix: String,
    font: String,
    depth: usize,
}

impl<'a> Compiler<'a> {
    fn run(
        art: &'a Art<'a>,
        templates: Option<&'a BTreeMap<String, Part>>,
        part: &Part,
        name: &str,
    ) -> Result<(Piece, Compiler<'a>), ToolError> {
        let mut compiler =
            Compiler { art, templates, windows: Vec::new(), entries: Vec::new(), count: 0 };
        let top = Inherited {
            name: name.into(),
            prefix: String::new(),
            font: "hoi_18mbs".into(),
            depth: 0,
        };
        Ok((compiler.piece(part, &top)?, compiler))
    }

    pub(super) fn windows(
        art: &'a Art<'a>,
        helper: &'a Helper,
        name: &str,
    ) -> Result<(Windows, Vec<Entry>), ToolError> {
        let (root, mut compiler) = Compiler::run(art, Some(&helper.templates), &helper.root, name)?;
        if root.key != "containerWindowType" {
            return Err(invalid(
                "a helper's `root` must be a container, such as a `column` or `modal`",
            ));
        }
        compiler.windows.insert(0, (root.name.clone(), root.script(Point::default())?));
        Ok((compiler.windows, compiler.entries))
    }

    /// One element, with the containers of its rows and its script.
    pub(super) fn element(
        art: &'a Art<'a>,
        part: &Part,
    ) -> Result<(String, Windows, Vec<Entry>), ToolError> {
        if part.name.is_none() && part.source.is_none() {
            return Err(invalid("`add` needs a `name` or a `source`"));
        }
        let (piece, compiler) = Compiler::run(art, None, part, "")?;
        Ok((piece.script(Point::default())?, compiler.windows, compiler.entries))
    }

    fn piece(&mut self, part: &Part, above: &Inherited) -> Result<Piece, ToolError> {
        self.count += 1;
        if self.count > MAX_PARTS || above.depth > MAX_DEPTH {
            return Err(invalid(format!("a helper may have {MAX_PARTS} parts, {MAX_DEPTH} deep")));
        }
        let name =
            part.name.as_ref().map_or(above.name.clone(), |it| format!("{}{it}", above.prefix));
        let font = part.font.clone().unwrap_or(above.font.clone());
        let here = Inherited { name: name.clone(), font, depth: above.depth + 1, ..above.clone() };
        let mut piece = Piece {
            name,
            key: "containerWindowType",
            size: Point::default(),
            offset: Point::new(part.x.unwrap_or(0.0), part.y.unwrap_or(0.0)),
            fields: Object::new(),
            children: Vec::new(),
            raw: None,
        };
        let kind = part.kind.unwrap_or(match part {
            Part { source: Some(_), .. } => Arrangement::Raw,
            Part { template: Some(_), .. } => Arrangement::Template,
            _ => Arrangement::Element,
        });
        match kind {
            Arrangement::Template => return self.instance(part, here),
            Arrangement::Raw => raw(part, &mut piece)?,
            Arrangement::Element | Arrangement::Meter if part.children.is_empty() => {
                self.leaf(part, &here, &mut piece)?
            }
            _ => self.container(kind, part, &here, &mut piece)?,
        }
        if piece.raw.is_none() {
            check_id(&piece.name)?;
        }
        self.entries.extend(part.behaviour.entries(&piece.name));
        Ok(piece)
    }

    /// A template's copy, whose names start with that of the copy.
    fn instance(&mut self, part: &Part, here: Inherited) -> Result<Piece, ToolError> {
        let id = part.template.as_deref().unwrap_or_default();
        let template = self
            .templates
            .and_then(|all| all.get(id))
            .ok_or_else(|| invalid(format!("`templates` has no `{id}`")))?;
        let mut copy = Part { name: None, ..template.clone() };
        (copy.x, copy.y) = (part.x.or(copy.x), part.y.or(copy.y));
        (copy.width, copy.height) = (part.width.or(copy.width), part.height.or(copy.height));
        (copy.text, copy.sprite) =
            (part.text.clone().or(copy.text), part.sprite.clone().or(copy.sprite));
        copy.fields.extend(part.fields.clone());
        let piece = self.piece(&copy, &Inherited { prefix: format!("{}_", here.name), ..here })?;
        self.entries.extend(part.behaviour.entries(&piece.name));
        Ok(piece)
    }

    fn leaf(&mut self, part: &Part, here: &Inherited, piece: &mut Piece) -> Result<(), ToolError> {
        let given = |own: &Option<String>, key| {
            own.clone().or_else(|| Some(part.fields.get(key)?.as_str()?.into()))
        };
        let (sprite, text) = (given(&part.sprite, "sprite"), given(&part.text, "text"));
        let usual = match (&sprite, &text) {
            _ if part.behaviour.on_click.is_some() => "button",
            (Some(_), Some(_)) => "button",
            (Some(_), None) => "icon",
            (None, Some(_)) => "text",
            (None, None) => "container",
        };
        let word = part.r#type.as_deref().unwrap_or(usual);
        let (key, kind) = Type::key_for(word)
            .ok_or_else(|| invalid(format!("`{word}` is no type of element")))?;
        let own = sprite
            .as_ref()
            .map(|it| Look::of(self.art, it, &Pose::default()).size)
            .unwrap_or_default();
        piece.size = Point::new(part.width.unwrap_or(own.x), part.height.unwrap_or(own.y));
        let mut fields = json!({"orientation": part.orientation, "sprite": sprite, "text": text, "font": text.as_ref().map(|_| &here.font)});
        if kind == Type::Text {
            let words = text.map(|key| self.art.text(&key).unwrap_or(key)).unwrap_or_default();
            let width = part
                .width
                .or(part.fields.get("width").and_then(Value::as_f64).map(|it| it as f32))
                .unwrap_or(TEXT_WIDTH);
            let height =
                self.art.paragraph(&words, &self.art.font(&here.font), Wrap::at(width)).height();
            piece.size = Point::new(width, part.height.unwrap_or(height.ceil()));
        }
        // A sprite has the size of its texture.
        if !matches!(kind, Type::Icon | Type::Button | Type::Checkbox) {
            hoi4d_tool::merge(&mut fields, json!({"width": piece.size.x, "height": piece.size.y}));
        }
        if let Some(value) = &part.value {
            self.entries.push(("properties", piece.name.clone(), format!("frame = {value}")));
        }
        (piece.key, piece.fields) = (key, fields_of(kind, fields, part));
        Ok(())
    }

    fn container(
        &mut self,
        kind: Arrangement,
        part: &Part,
        here: &Inherited,
        piece: &mut Piece,
    ) -> Result<(), ToolError> {
        use Arrangement::*;
        let is_card = matches!(kind, Card | Modal | StatusPanel);
        let padding = part.padding.unwrap_or(if is_card { CARD_PADDING } else { 0.0 });
        let (gap, corner) = (part.gap.unwrap_or(GAP), Point::new(padding, padding));
        let mut sprite = part.sprite.as_deref().or(is_card.then_some("GFX_tiled_window"));
        let mut scrollbar = None;
        let mut children = Vec::new();
        for (child, number) in part.children.iter().zip(1..) {
            children.push(self.piece(
                child,
                &Inherited { name: format!("{}_{number}", here.name), ..here.clone() },
            )?);
        }
        let count = children.len().max(1);
        let (placed, content) = match kind {
            Row | TargetRow => table(children, count, gap, corner),
            Column | Card | Modal | StatusPanel => table(children, 1, gap, corner),
            Grid => table(children, part.columns.unwrap_or(2), gap, corner),
            Tabs => {
                let buttons = self.tabs(part, &children, here)?;
                let (mut placed, bar) = table(buttons, count, gap, corner);
                let (pages, page) = pile(children, corner.moved(0.0, bar.y + gap));
                placed.extend(pages);
                sprite = None;
                (placed, Point::new(bar.x.max(page.x), bar.y + gap + page.y))
            }
            ScrollList => {
                sprite = sprite.or(Some("GFX_tiled_window_transparent"));
                scrollbar = Some("right_vertical_slider");
                let (placed, row) = match &part.array {
                    Some(array) => self.rows(
                        array,
                        table(children, count, gap, Point::default()),
                        gap,
                        here,
                        corner,
                    )?,
                    None => table(children, 1, gap, corner),
                };
                (placed, Point::new(row.x + BAR_ROOM, LIST_HEIGHT))
            }
            _ => pile(children, corner),
        };
        piece.size = Point::new(
            part.width.unwrap_or(content.x + 2.0 * padding),
            part.height.unwrap_or(content.y + 2.0 * padding),
        );
        let anchor = part.orientation.as_deref().or((kind == Modal).then_some("center"));
        let all = json!({
            "width": piece.size.x,
            "height": piece.size.y,
            "orientation": anchor,
            "origo": anchor,
            "clipping": kind == ScrollList,
            "verticalScrollbar": scrollbar,
            "sprite": sprite,
        });
        piece.fields = fields_of(Type::Container, all, part);
        piece.children = scripts(placed)?;
        Ok(())
    }

    /// A button for each page, and the script that shows one page at a time.
    fn tabs(
        &mut self,
        part: &Part,
        pages: &[Piece],
        here: &Inherited,
    ) -> Result<Vec<Piece>, ToolError> {
        let mut buttons = Vec::new();
        for (number, (page, given)) in pages.iter().zip(&part.children).enumerate() {
            let is_open = format!("check_variable = {{ {}_page = {number} }}", here.name);
            let mut button = Part {
                sprite: part.sprite.clone().or(Some("GFX_button_123x34".into())),
                text: given.text.clone().or(Some(page.name.clone())),
                ..Part::default()
            };
            button.behaviour.on_click =
                Some(format!("set_variable = {{ {}_page = {number} }}", here.name));
            buttons.push(self.piece(
                &button,
                &Inherited { name: format!("{}_tab", page.name), ..here.clone() },
            )?);
            let own = given.behaviour.visible.as_deref().unwrap_or_default();
            self.entries.push((
                "triggers",
                format!("{}_visible", page.name),
                format!("{is_open}\n{own}"),
            ));
        }
        Ok(buttons)
    }

    /// A grid box that repeats a row for each element of an array.
    fn rows(
        &mut self,
        array: &str,
        (row, size): Placed,
        gap: f32,
        here: &Inherited,
        corner: Point,
    ) -> Result<Placed, ToolError> {
        let piece = |ending: &str, key, fields: Value, children| Piece {
            name: format!("{}_{ending}", here.name),
            key,
            size,
            offset: Point::default(),
            fields: fields::object(fields),
            children,
            raw: None,
        };
        let area = json!({"width": size.x, "height": size.y + gap});
        let entry = piece(
            "entry",
            "containerWindowType",
            json!({"size": area, "clipping": false}),
            scripts(row)?,
        );
        let fields = json!({"size": area, "slotsize": area, "format": "UPPER_LEFT", "max_slots_horizontal": 1});
        let grid = piece("rows", "gridBoxType", fields, Vec::new());
        self.entries.push((
            "dynamic_lists",
            grid.name.clone(),
            format!("array = {array}\nentry_container = {}", entry.name),
        ));
        self.windows.push((entry.name.clone(), entry.script(Point::default())?));
        Ok((vec![(grid, corner)], size))
    }
}

fn fields_of(kind: Type, own: Value, part: &Part) -> Object {
    let mut fields = fields::object(own);
    fields.extend(part.fields.clone());
    fields::spelled(kind, &fields, "position")
}

/// Script that is taken as it is. It takes room, but is not moved.
fn raw(part: &Part, piece: &mut Piece) -> Result<(), ToolError> {
    let source = part.source.clone().unwrap_or_default();
    check_script("source", &source)?;
    let script = hoi4d_syntax::parse(source.clone());
    let first = script.root().children().find(|it| Type::of(*it).is_some());
    let first = first
        .ok_or_else(|| invalid("a `source` must be an element, such as `iconType = { … }`"))?;
    let size = pixels(pair(first.get("size")));
    piece.size = Point::new(part.width.unwrap_or(size.x), part.height.unwrap_or(size.y));
    (piece.name, piece.key) = (first.text_of("name").unwrap_or_default().into(), "");
    piece.raw = Some(source.trim().into());
    Ok(())
}
