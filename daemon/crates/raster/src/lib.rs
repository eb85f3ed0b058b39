//! What pictures are made of: sprites and their textures, fonts, and localised text.
//!
//! [`Art`] finds all of them through a snapshot's layers. Nothing here fails: what cannot be had
//! is absent, and [`Art::missing`] says why. This crate draws nothing; `hoi4d-scene` does.

mod art;
mod bitmap_font;
mod geometry;
mod outline_font;
mod paragraph;
mod sprite;
#[cfg(test)]
mod tests;
mod text;
mod texture;

pub use art::{Art, Missing};
pub use bitmap_font::BitmapFont;
pub use geometry::{Colour, Point, Rect};
pub use outline_font::Outline;
pub use paragraph::{Align, Font, Glyph, Line, Paragraph, Shape, Wrap};
pub use sprite::Sprite;
pub use text::plain;
pub use texture::{Cutout, Image};
