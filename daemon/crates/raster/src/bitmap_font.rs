//! The game's fonts: `bitmapfont` entries that name BMFont glyph tables and their atlases.

use std::sync::Arc;

use hashbrown::HashMap;
use hoi4d_rules::{Kind, Language};
use hoi4d_syntax::Node;

use crate::art::defining_block;
use crate::text::colours_in;
use crate::{Art, Colour, Cutout, Font, Image, Point, Rect};

pub struct BitmapFont {
    /// Earlier ones win.
    pages: Vec<(Arc<Table>, Arc<Image>)>,
    pub(crate) line_height: f32,
    pub(crate) base: f32,
}

/// A `.fnt` file in BMFont's text form.
#[derive(Default)]
struct Table {
    line_height: f32,
    base: f32,
    glyphs: HashMap<u32, Cell>,
    kerning: HashMap<(u32, u32), f32>,
}

struct Cell {
    source: Rect,
    offset: Point,
    advance: f32,
}

impl Art<'_> {
    /// The game's font of this name for the language. Where its files are absent, the shipped
    /// font stands in at the size that the name suggests, and widths are estimates.
    pub fn font(&self, name: &str) -> Font {
        let (font, problem) = self.font_or_stand_in(name);
        if font.bitmap.is_none() {
            self.report_missing("font", name, problem);
        }
        font
    }

    /// The same for a picture that is as good without it, so that its absence is not listed.
    pub fn font_if_present(&self, name: &str) -> Option<Font> {
        Some(self.font_or_stand_in(name).0).filter(|font| font.bitmap.is_some())
    }

    /// With what is wrong with the first of its pages that cannot be used.
    fn font_or_stand_in(&self, name: &str) -> (Font, Option<String>) {
        let digits = name.split(|letter: char| !letter.is_ascii_digit());
        let height = digits.filter_map(|it| it.parse().ok()).find(|it| (8.0..=96.0).contains(it));
        let mut font = Font::of_line_height(height.unwrap_or(16.0));
        let Some(script) = self.definition(Kind::FONT, name) else { return (font, None) };
        let block = defining_block(&script);
        let files = self.overriding_files(name).unwrap_or_else(|| files_of(block));
        let pages: Vec<_> = files.iter().map(|stem| self.page(stem)).collect();
        let problem = pages.iter().find_map(|page| page.as_ref().err().cloned());
        let pages: Vec<_> = pages.into_iter().flatten().collect();
        if let Some((first, _)) = pages.first() {
            let (line_height, base) = (first.line_height, first.base);
            font = Font::of_line_height(line_height);
            font.bitmap = Some(Arc::new(BitmapFont { pages, line_height, base }));
        }
        font.colour = block.text_of("color").and_then(|it| argb(&it)).unwrap_or(font.colour);
        font.text_colours = block.all("textcolors").flat_map(colours_in).collect();
        (font, problem)
    }

    fn overriding_files(&self, name: &str) -> Option<Vec<String>> {
        let uses = self.snapshot.references_like(name);
        let mut uses: Vec<_> = uses.filter(|it| it.file.path().has_extension("gfx")).collect();
        uses.sort_by_key(|it| (it.file.path().name(), it.file.load_order(), it.span()));
        uses.iter().rev().find_map(|found| {
            let script = found.file.script().ok()?;
            let mut path = script.path_to(found.span().start);
            let block = path.find(|node| node.key_is("bitmapfont_override"))?;
            let mut languages = block.all("languages").flat_map(Node::items);
            let applies = languages.any(|it| Language::named(it.bytes) == Some(self.language));
            applies.then(|| files_of(block))
        })
    }

    /// The game opens the atlas by the table's own name, whatever page the table names.
    fn page(&self, stem: &str) -> Result<(Arc<Table>, Arc<Image>), String> {
        let (path, atlas) = (format!("{stem}.fnt"), format!("{stem}.dds"));
        let file = self.texture_file(&path).ok_or(format!("`{path}` is absent"))?;
        let table = self.snapshot.cache().get_or_make(file.content_key(), || {
            let table = Table::read(&String::from_utf8_lossy(&file.read()?));
            let size = table.glyphs.len() * 48 + table.kerning.len() * 16;
            Ok::<_, hoi4d_index::SourceError>((table, size))
        });
        let table = table.map_err(|error| hoi4d_tool::ToolError::from(error).message)?;
        if table.line_height <= 0.0 {
            return Err(format!("`{path}` is not in BMFont's text format"));
        }
        Ok((
            table,
            self.texture(&atlas).ok_or(format!("`{atlas}` is absent or cannot be decoded"))?,
        ))
    }
}

impl BitmapFont {
    /// The glyph's pixels, their offset from the pen at the top of the line, and the advance.
    pub(crate) fn glyph(&self, letter: char) -> Option<(Cutout, Point, f32)> {
        self.pages.iter().find_map(|(table, image)| {
            let cell = table.glyphs.get(&u32::from(letter))?;
            Some((Cutout { image: image.clone(), source: cell.source }, cell.offset, cell.advance))
        })
    }

    pub(crate) fn kerning(&self, first: char, second: char) -> f32 {
        let pair = (u32::from(first), u32::from(second));
        self.pages.iter().find_map(|(table, _)| table.kerning.get(&pair)).map_or(0.0, |by| *by)
    }
}

impl Table {
    fn read(text: &str) -> Table {
        let mut table = Table::default();
        for line in text.trim_start_matches('\u{feff}').lines() {
            let mut words = line.split_ascii_whitespace();
            let tag = words.next();
            let fields: Vec<_> = words.filter_map(|word| word.split_once('=')).collect();
            let field = |name| fields.iter().find(|(own, _)| *own == name).map(|&(_, it)| it);
            let id = |name| field(name).and_then(|it| it.parse::<u32>().ok());
            let size =
                |name| field(name).and_then(|it| it.parse::<i16>().ok()).map_or(0.0, f32::from);
            match (tag, id("id"), id("first").zip(id("second"))) {
                (Some("common"), ..) => {
                    (table.line_height, table.base) = (size("lineHeight"), size("base"));
                }
                (Some("char"), Some(id), _) => {
                    let cell = Cell {
                        source: Rect::new(size("x"), size("y"), size("width"), size("height")),
                        offset: Point::new(size("xoffset"), size("yoffset")),
                        advance: size("xadvance"),
                    };
                    table.glyphs.insert(id, cell);
                }
                (Some("kerning"), _, Some(pair)) => {
                    table.kerning.insert(pair, size("amount"));
                }
                _ => {}
            }
        }
        table
    }
}

/// Paths without an extension.
fn files_of(block: Node<'_>) -> Vec<String> {
    let listed = block.all("fontfiles").flat_map(Node::items).map(|item| item.text());
    block.text_of("path").into_iter().chain(listed).map(Into::into).collect()
}

fn argb(text: &str) -> Option<Colour> {
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X"))?;
    let [alpha, red, green, blue] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
    Some(Colour([red, green, blue, if digits.len() > 6 { alpha } else { 255 }]))
}
