//! Sprites: names that `.gfx` files give to textures.

use std::sync::Arc;

use hoi4d_rules::Kind;
use hoi4d_syntax::{Node, Script};

use crate::art::defining_block;
use crate::{Art, Cutout, Image, Rect};

pub struct Sprite {
    script: Script,
}

impl Art<'_> {
    pub fn sprite(&self, name: &str) -> Option<Sprite> {
        let script = self.definition(Kind::SPRITE, name);
        if script.is_none() {
            self.report_missing("sprite", name, None);
        }
        Some(Sprite { script: script? })
    }

    /// A country's flag, without regard to its government.
    pub fn flag(&self, tag: &str) -> Option<Cutout> {
        self.texture(&format!("gfx/flags/{tag}.tga")).map(Cutout::from)
    }

    /// One frame of a sprite, counted from 1.
    pub fn icon(&self, name: &str, frame: u32) -> Option<Cutout> {
        let sprite = self.sprite(name)?;
        let Some(path) = sprite.texture_path() else {
            self.report_missing("sprite", name, Some("it names no texture".into()));
            return None;
        };
        Some(sprite.frame(self.texture(&path)?, frame))
    }
}

impl Sprite {
    /// Its key is the kind of sprite, and its children are fields such as `borderSize`.
    pub fn node(&self) -> Node<'_> {
        defining_block(&self.script)
    }

    /// The first texture, for the kinds that have two.
    pub fn texture_path(&self) -> Option<String> {
        let keys = ["textureFile", "textureFile1"];
        keys.iter().find_map(|key| self.node().text_of(key)).map(Into::into)
    }

    pub fn frames(&self) -> u32 {
        self.node().number_of("noOfFrames").map_or(1, |count| (count as u32).max(1))
    }

    /// Frames lie side by side and count from 1. One out of range gives the nearest.
    pub fn frame(&self, image: Arc<Image>, frame: u32) -> Cutout {
        let count = self.frames().min(image.width());
        let width = image.width() / count;
        let left = (frame.clamp(1, count) - 1) * width;
        Cutout { source: Rect::new(left as f32, 0.0, width as f32, image.height() as f32), image }
    }
}
