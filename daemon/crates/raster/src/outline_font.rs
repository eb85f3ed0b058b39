//! Glyph outlines: from DejaVu Sans Condensed, which ships in the program and covers Latin, Greek
//! and Cyrillic, and otherwise from the system's fonts.

use std::sync::{Arc, LazyLock};

use fontdb::{Database, FaceInfo, ID, Style};
use hoi4d_index::Digest;
use skrifa::instance::{LocationRef, Size};
use skrifa::outline::{DrawSettings, OutlinePen};
use skrifa::{FontRef, GlyphId, MetadataProvider};
use tiny_skia::{Path, PathBuilder};

use crate::Art;

/// Tried before all others, so that Chinese, Japanese and Korean come from a plain screen font.
const PREFERRED: [&str; 9] = [
    "Microsoft YaHei",
    "Yu Gothic",
    "Malgun Gothic",
    "PingFang SC",
    "Hiragino Sans",
    "Apple SD Gothic Neo",
    "Noto Sans CJK SC",
    "Source Han Sans SC",
    "WenQuanYi Micro Hei",
];

/// Listed on the first character that the shipped font lacks. Font files are mapped, not held.
static SYSTEM: LazyLock<(Database, Vec<ID>)> = LazyLock::new(|| {
    let mut fonts = Database::new();
    fonts.load_system_fonts();
    let rank = |face: &FaceInfo| {
        let named = |name: &&str| face.families.iter().any(|(own, _)| own == name);
        let preference = PREFERRED.iter().position(named).unwrap_or(PREFERRED.len());
        (preference, face.weight.0.abs_diff(400), face.post_script_name.clone())
    };
    let mut faces: Vec<_> = fonts.faces().filter(|face| face.style == Style::Normal).collect();
    faces.sort_by_cached_key(|face| rank(face));
    let order = faces.iter().map(|face| face.id).collect();
    (fonts, order)
});

/// A glyph at a font size of 1, with its origin on the baseline and y downwards.
#[derive(Debug)]
pub struct Outline {
    /// Absent for a space.
    pub path: Option<Path>,
    pub(crate) advance: f32,
    /// No font has the character, and this is the box that stands in for it.
    is_substitute: bool,
}

impl Art<'_> {
    pub(crate) fn outline(&self, letter: char, bold: bool) -> Arc<Outline> {
        let mut key = Digest::default();
        key.0[..4].copy_from_slice(&u32::from(letter).to_le_bytes());
        key.0[4] = bold.into();
        let outline = self.cached(key, || {
            let outline = find(letter, bold);
            let size = outline.path.as_ref().map_or(0, |path| size_of_val(path.points()));
            (outline, size)
        });
        if outline.is_substitute {
            let problem = "no installed font has it".to_string();
            self.report_missing("glyph", &format!("U+{:04X}", u32::from(letter)), Some(problem));
        }
        outline
    }
}

fn find(letter: char, bold: bool) -> Outline {
    let shipped =
        if bold { dejavu::sans_condensed::bold() } else { dejavu::sans_condensed::regular() };
    let from_system = || {
        let (fonts, order) = &*SYSTEM;
        let from = |data: &[u8], index| trace(data, index, Some(letter));
        order.iter().find_map(|&face| fonts.with_face_data(face, from)?)
    };
    (trace(shipped, 0, Some(letter)).or_else(from_system))
        .or_else(|| trace(shipped, 0, None))
        .expect("the shipped font has a glyph for unknown characters")
}

fn trace(font: &[u8], index: u32, letter: Option<char>) -> Option<Outline> {
    let font = FontRef::from_index(font, index).ok()?;
    let glyph = letter.map_or(Some(GlyphId::NOTDEF), |letter| font.charmap().map(letter))?;
    let (size, location) = (Size::unscaled(), LocationRef::default());
    let scale = 1.0 / f32::from(font.metrics(size, location).units_per_em.max(1));
    let mut pen = Pen { path: PathBuilder::new(), scale };
    font.outline_glyphs()
        .get(glyph)?
        .draw(DrawSettings::unhinted(size, location), &mut pen)
        .ok()?;
    let advance = font.glyph_metrics(size, location).advance_width(glyph)? * scale;
    Some(Outline { path: pen.path.finish(), advance, is_substitute: letter.is_none() })
}

struct Pen {
    path: PathBuilder,
    scale: f32,
}

impl OutlinePen for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.path.move_to(x * self.scale, -y * self.scale);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.path.line_to(x * self.scale, -y * self.scale);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        let by = self.scale;
        self.path.quad_to(x1 * by, -y1 * by, x * by, -y * by);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        let by = self.scale;
        self.path.cubic_to(x1 * by, -y1 * by, x2 * by, -y2 * by, x * by, -y * by);
    }

    fn close(&mut self) {
        self.path.close();
    }
}
