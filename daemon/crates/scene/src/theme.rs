//! The colours that all pictures share.

use hoi4d_raster::Colour;

pub const BACKGROUND: Colour = Colour::hex(0x171b1f);
pub const PANEL: Colour = Colour::hex(0x2a3138);
pub const BORDER: Colour = Colour::hex(0x59646e);
pub const LINE: Colour = Colour::hex(0x9fb2bd);
pub const TEXT: Colour = Colour::hex(0xf2efe6);
pub const FAINT_TEXT: Colour = Colour::hex(0xa3adb5);
pub const HIGHLIGHT: Colour = Colour::hex(0xffc83d);
pub const GOOD: Colour = Colour::hex(0x62c370);
pub const BAD: Colour = Colour::hex(0xf0524a);

/// The colour of the series or group with this number. Neighbours are easy to tell apart.
pub fn series(number: usize) -> Colour {
    const SERIES: [u32; 8] =
        [0x5ab0f0, 0xf0a04b, 0x6fcf8a, 0xd98cd9, 0xe6d65c, 0x5fd4cf, 0xf08080, 0xa79bf2];
    Colour::hex(SERIES[number % SERIES.len()])
}
