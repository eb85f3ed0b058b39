//! Sets text in lines of glyphs. There is no shaping: the game does none either.

use std::sync::Arc;

use crate::text::{Piece, pieces};
use crate::{Art, BitmapFont, Colour, Cutout, Outline, Point, Rect};

/// Of the shipped font, as shares of its size.
const LINE_HEIGHT: f32 = 1.2;
const ASCENT: f32 = 0.94;
/// The size at which it is about as wide as the game's fonts, as a share of their line height.
const GAME_SIZE: f32 = 0.76;
/// More than any box shows. The rest of a text is cut.
const MAX_GLYPHS: usize = 20_000;

/// The shipped font at some size, or from [`Art::font`] one of the game's.
#[derive(Clone)]
pub struct Font {
    /// Of outline glyphs, which also stand in for those that a bitmap font lacks.
    pub size: f32,
    pub bold: bool,
    pub colour: Colour,
    pub bitmap: Option<Arc<BitmapFont>>,
    pub(crate) text_colours: Vec<(char, Colour)>,
    /// Added to the height of a line of outline glyphs.
    leading: f32,
}

impl Font {
    pub fn new(size: f32, colour: Colour) -> Font {
        Font { size, bold: false, colour, bitmap: None, text_colours: Vec::new(), leading: 0.0 }
    }

    pub(crate) fn of_line_height(height: f32) -> Font {
        let size = height * GAME_SIZE;
        Font { leading: height - size * LINE_HEIGHT, ..Font::new(size, Colour::WHITE) }
    }

    pub fn bold(self) -> Font {
        Font { bold: true, ..self }
    }

    pub fn line_height(&self) -> f32 {
        self.bitmap
            .as_ref()
            .map_or(self.size * LINE_HEIGHT + self.leading, |bitmap| bitmap.line_height)
    }

    /// From the top of a line to its baseline.
    pub fn ascent(&self) -> f32 {
        self.bitmap.as_ref().map_or(self.size * ASCENT + self.leading / 2.0, |bitmap| bitmap.base)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    Start,
    Centre,
    End,
}

impl Align {
    /// How much of the spare room goes before the content.
    pub fn share(self) -> f32 {
        self as u8 as f32 / 2.0
    }
}

/// The room that text has. What does not fit in the lines is cut, and ends in an ellipsis.
#[derive(Clone, Copy, Debug)]
pub struct Wrap {
    pub width: f32,
    pub lines: usize,
}

impl Wrap {
    pub const NONE: Wrap = Wrap::at(f32::INFINITY);

    pub const fn at(width: f32) -> Wrap {
        Wrap { width, lines: usize::MAX }
    }
}

#[derive(Clone)]
pub struct Paragraph {
    pub font: Font,
    pub lines: Vec<Line>,
    pub is_cut: bool,
}

#[derive(Clone, Default)]
pub struct Line {
    pub glyphs: Vec<Glyph>,
}

#[derive(Clone)]
pub struct Glyph {
    pub letter: char,
    /// Of the pen, from the start of the line.
    pub x: f32,
    pub advance: f32,
    pub colour: Colour,
    pub shape: Shape,
}

#[derive(Clone)]
pub enum Shape {
    Outline(Arc<Outline>),
    /// Pixels to tint, and where they go from the pen at the top of the line.
    Pixels(Cutout, Rect),
}

impl Line {
    pub fn width(&self) -> f32 {
        self.glyphs.last().map_or(0.0, |last| last.x + last.advance)
    }

    fn push(&mut self, mut glyph: Glyph, font: &Font) {
        let pair = font.bitmap.as_ref().zip(self.glyphs.last());
        glyph.x =
            self.width() + pair.map_or(0.0, |(it, last)| it.kerning(last.letter, glyph.letter));
        self.glyphs.push(glyph);
    }

    fn trimmed(mut self) -> Line {
        while self.glyphs.pop_if(|glyph| glyph.letter == ' ').is_some() {}
        self
    }
}

impl Paragraph {
    pub fn width(&self) -> f32 {
        self.lines.iter().map(Line::width).fold(0.0, f32::max)
    }

    pub fn height(&self) -> f32 {
        self.lines.len() as f32 * self.font.line_height()
    }
}

impl Art<'_> {
    /// Sets expanded text, with its `§` colours, `£` icons and line breaks.
    pub fn paragraph(&self, text: &str, font: &Font, wrap: Wrap) -> Paragraph {
        let (mut glyphs, mut colours) = (Vec::new(), Vec::new());
        for piece in pieces(&text[..text.floor_char_boundary(MAX_GLYPHS * 4)]) {
            let colour = colours.last().copied().unwrap_or(font.colour);
            match piece {
                Piece::Letter(letter) => glyphs.push(self.glyph(letter, font, colour)),
                Piece::Icon(name, frame) => glyphs
                    .extend(self.icon(&name, frame).map(|icon| picture_glyph(icon, 1.0, font))),
                Piece::Flag(tag) => glyphs.extend(self.flag(&tag).map(|flag| {
                    let scale = font.size * 0.8 / flag.source.height;
                    picture_glyph(flag, scale, font)
                })),
                Piece::Colour(None) => drop(colours.pop()),
                Piece::Colour(Some(letter)) => {
                    let own = font.text_colours.iter().rfind(|(own, _)| *own == letter);
                    let found = own.map(|&(_, it)| it).or_else(|| self.text_colour(letter));
                    colours.push(found.unwrap_or(colour));
                }
            }
        }
        glyphs.truncate(MAX_GLYPHS);
        let mut lines = break_lines(glyphs, font, wrap.width);
        let is_cut = lines.len() > wrap.lines;
        lines.truncate(wrap.lines);
        if let Some(last) = lines.last_mut().filter(|_| is_cut) {
            let ellipsis = self.glyph('…', font, font.colour);
            while last.width() + ellipsis.advance > wrap.width && last.glyphs.pop().is_some() {}
            last.push(ellipsis, font);
        }
        Paragraph { font: font.clone(), lines, is_cut }
    }

    fn glyph(&self, letter: char, font: &Font, colour: Colour) -> Glyph {
        let drawn = if letter.is_control() { ' ' } else { letter };
        let (shape, advance) = match font.bitmap.as_ref().and_then(|it| it.glyph(drawn)) {
            Some((cutout, Point { x, y }, advance)) => {
                let place = Rect { x, y, ..cutout.source };
                (Shape::Pixels(cutout, place), advance)
            }
            None => {
                let outline = self.outline(drawn, font.bold);
                let advance = outline.advance * font.size;
                (Shape::Outline(outline), advance)
            }
        };
        let letter = if letter == '\n' { letter } else { drawn };
        Glyph { letter, x: 0.0, advance, colour, shape }
    }
}

fn picture_glyph(cutout: Cutout, scale: f32, font: &Font) -> Glyph {
    let Rect { width, height, .. } = cutout.source.scaled(scale);
    let place = Rect::new(0.0, ((font.line_height() - height) / 2.0).round(), width, height);
    let shape = Shape::Pixels(cutout, place);
    Glyph { letter: '\u{fffc}', x: 0.0, advance: width, colour: Colour::WHITE, shape }
}

fn break_lines(glyphs: Vec<Glyph>, font: &Font, width: f32) -> Vec<Line> {
    let (mut lines, mut line) = (Vec::new(), Line::default());
    for glyph in glyphs {
        if glyph.letter == '\n' {
            lines.push(std::mem::take(&mut line).trimmed());
            continue;
        }
        let overflows = line.width() + glyph.advance > width && glyph.letter != ' ';
        line.push(glyph, font);
        if overflows && line.glyphs.len() > 1 {
            let may_break = |pair: &[Glyph]| may_break(pair[0].letter, pair[1].letter);
            let at = line.glyphs.windows(2).rposition(may_break).unwrap_or(line.glyphs.len() - 2);
            let rest = line.glyphs.split_off(at + 1);
            lines.push(std::mem::take(&mut line).trimmed());
            rest.into_iter().for_each(|glyph| line.push(glyph, font));
        }
    }
    lines.push(line.trimmed());
    lines
}

/// After a space or joiner, and anywhere in scripts that are written without spaces.
fn may_break(before: char, after: char) -> bool {
    let is_unspaced = |letter| matches!(letter, '\u{2e80}'..='\u{9fff}' | '\u{ff00}'..='\u{ffef}');
    let clings = " ,.，。、！？：；）」』”》".contains(after);
    !clings
        && (matches!(before, ' ' | '-' | '_' | '/') || is_unspaced(before) || is_unspaced(after))
}
