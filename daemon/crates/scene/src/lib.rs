//! Pictures. A feature builds a [`Scene`], and [`Picture`] turns it into the inline PNG and the
//! PNG, SVG and HTML artifacts of a reply. [`layout`] places the nodes of a graph in layers.
//!
//! Equal scenes give equal bytes, and text from a mod stays text in every format.

mod blit;
mod diagram;
mod html;
pub mod layout;
mod paint;
mod picture;
mod png;
mod scene;
mod stamp;
mod svg;
#[cfg(test)]
mod tests;
pub mod theme;

pub use diagram::{Arrow, Card, Diagram};
pub use hoi4d_raster::{
    Align, Art, Colour, Cutout, Font, Image, Missing, Point, Rect, Wrap, plain,
};
pub use picture::{INLINE_SIDE, Output, Picture, Rendering};
pub use scene::{Figure, Fit, Form, Group, Item, Label, Mark, Placed, Scene, Stroke};
