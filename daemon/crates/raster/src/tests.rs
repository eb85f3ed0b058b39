//! Textures in each format, sprites and fonts through the layers, and text.

use hoi4d_index::Snapshot;

use crate::{Art, Colour, Font, Image, Paragraph, Rect, Wrap};

const PIXELS: [[u8; 4]; 16] = [[248, 0, 0, 255]; 16];

fn dds(format: dds::Format) -> Vec<u8> {
    let mut file = Vec::new();
    let header = dds::header::Header::new_image(4, 4, format);
    let mut encoder = dds::Encoder::new(&mut file, format, &header).unwrap();
    let size = dds::Size::new(4, 4);
    let view = dds::ImageView::new(PIXELS.as_flattened(), size, dds::ColorFormat::RGBA_U8);
    encoder.write_surface(view.unwrap()).unwrap();
    file
}

fn other(format: image::ImageFormat) -> Vec<u8> {
    let mut file = std::io::Cursor::new(Vec::new());
    let colour = image::ColorType::Rgba8;
    image::write_buffer_with_format(&mut file, PIXELS.as_flattened(), 4, 4, colour, format)
        .unwrap();
    file.into_inner()
}

fn workspace(fixture: &str, textures: &[&str]) -> Snapshot {
    let mut files = hoi4d_testkit::files(fixture);
    files.extend(textures.iter().map(|path| (path.to_string(), other(image::ImageFormat::Png))));
    hoi4d_testkit::snapshot_of(files)
}

fn lines(paragraph: &Paragraph) -> Vec<String> {
    paragraph.lines.iter().map(|line| line.glyphs.iter().map(|it| it.letter).collect()).collect()
}

#[test]
fn every_format_decodes_by_its_content() {
    use dds::Format::*;
    use image::ImageFormat::{Bmp, Png, Tga};
    let packed = [B8G8R8A8_UNORM, B8G8R8_UNORM, B5G6R5_UNORM, BC1_UNORM, BC2_UNORM, BC3_UNORM];
    for file in packed.map(dds).into_iter().chain([Png, Bmp, Tga].map(other)) {
        let [red, rest @ ..] = Image::decode(&file).unwrap().pixels()[15];
        assert!(red.abs_diff(248) < 4 && rest == [0, 0, 255]);
        for length in 0..file.len().min(130) {
            // A file cut short must not panic, whatever it gives.
            drop(Image::decode(&file[..length]));
        }
    }
}

#[test]
fn bc7_decodes() {
    let mut file = Vec::new();
    dds::header::Header::new_image(4, 4, dds::Format::BC7_UNORM).write(&mut file).unwrap();
    // Mode 6, with every bit of both end points set.
    file.extend([0xc0].into_iter().chain([0xff; 15]));
    assert_eq!(Image::decode(&file).unwrap().pixels(), [[255; 4]; 16]);
}

#[test]
fn a_header_cannot_ask_for_any_amount_of_memory() {
    let mut file = dds(dds::Format::BC1_UNORM);
    file[12..20].copy_from_slice(&[0, 0, 1, 0, 0, 0, 1, 0]);
    assert!(Image::decode(&file).unwrap_err().contains("65536 by 65536"));
}

#[test]
fn sprites_resolve_through_the_layers_and_absences_are_listed() {
    let snapshot = workspace(
        r#"
//- game/interface/a.gfx
spriteTypes = { spriteType = { name = GFX_a texturefile = "gfx/old.dds" } }
//- mod/interface/b.gfx
@frames = 2
spriteTypes = {
    spriteType = { name = GFX_a textureFile = "gfx//Icons\\A.tga" noOfFrames = @frames }
    spriteType = { name = GFX_b textureFile = "gfx/gone.dds" }
    spriteType = { name = GFX_c textureFile = "gfx/broken.dds" }
}
//- mod/gfx/broken.dds
DDS "#,
        &["game/gfx/icons/a.dds"],
    );
    let art = Art::new(&snapshot);
    assert_eq!(art.icon("GFX_a", 2).unwrap().source, Rect::new(2.0, 0.0, 2.0, 4.0));
    assert!(["GFX_b", "GFX_c", "GFX_d"].iter().all(|name| art.icon(name, 1).is_none()));
    let missing: Vec<_> =
        art.missing().into_iter().map(|it| (it.name, it.problem.is_some())).collect();
    let expected = [("GFX_d", false), ("gfx/broken.dds", true), ("gfx/gone.dds", false)];
    assert_eq!(missing, expected.map(|(name, has_problem)| (name.to_string(), has_problem)));
}

#[test]
fn a_bitmap_font_sets_widths_and_a_language_overrides_it() {
    let snapshot = workspace(
        r#"
//- mod/interface/core.gfx
bitmapfonts = {
    textcolors = { Y = { 1 2 3 } }
    bitmapfont = { name = small path = "gfx/small" color = 0xff102030 }
    bitmapfont_override = { name = small fontfiles = { "gfx/wide" } languages = { "l_polish" } }
}
//- mod/gfx/small.fnt
common lineHeight=10 base=8
char id=65 x=0 y=0 width=4 height=4 xadvance=5
kerning first=65 second=65 amount=-1
//- mod/gfx/wide.fnt
common lineHeight=20 base=16
char id=65 x=0 y=0 width=4 height=4 xadvance=9
"#,
        &["mod/gfx/small.dds", "mod/gfx/wide.tga"],
    );
    let set = |language| {
        let art = Art::in_language(&snapshot, language).unwrap();
        art.paragraph("A§YA§!A", &art.font("small"), Wrap::NONE)
    };
    let (english, polish) = (set(None), set(Some("l_polish")));
    assert_eq!((english.width(), english.height()), (13.0, 10.0));
    assert_eq!((polish.width(), polish.height()), (27.0, 20.0));
    let colours: Vec<_> = english.lines[0].glyphs.iter().map(|glyph| glyph.colour).collect();
    assert_eq!(colours, [0x102030, 0x010203, 0x102030].map(Colour::hex));
}

#[test]
fn text_expands_as_far_as_it_can_and_no_further() {
    let snapshot = workspace(
        r#"
//- mod/common/country_tags/a.txt
FEN = "countries/Fenland.txt"
//- mod/common/scripted_localisation/a.txt
defined_text = { name = GetTide text = { trigger = { tag = FEN } localization_key = ring } text = { localization_key = low } }
//- mod/localisation/a_l_german.yml
l_german:
 FEN: "Fenland"
 low: "§Rlow§!"
 a: "£pol_power|2 [FEN.GetName]: $low$, [GetTide]\n$$5 $VALUE|Y$ [?x]"
 ring: "$ring$$ring$$ring$"
"#,
        &[],
    );
    let art = Art::new(&snapshot);
    assert_eq!(art.language.name(), "german");
    assert_eq!(art.title("a"), "Fenland: low, low $5 $VALUE|Y$ [?x]");
    assert!(art.text_with("a", &|it| (it == "?x").then(|| "7".into())).unwrap().ends_with(" 7"));
    assert!(art.title("ring").len() < 5_000);
    assert_eq!(art.title("absent"), "absent");
}

#[test]
fn lines_break_between_words_and_end_in_an_ellipsis() {
    let snapshot = workspace("", &[]);
    let (art, font) = (Art::new(&snapshot), Font::new(10.0, Colour::WHITE));
    let width = art.paragraph("Осушить болота", &font, Wrap::NONE).width() + 1.0;
    let set = |text, lines| art.paragraph(text, &font, Wrap { width, lines });
    assert_eq!(lines(&set("Осушить болота now\\nor", 9)), ["Осушить болота", "now", "or"]);
    let cut = set("Осушить болота now", 1);
    assert!(cut.is_cut && cut.width() <= width && lines(&cut)[0].ends_with('…'));
    assert!(set("Supercalifragilisticexpialidocious", 9).width() <= width);
    assert_eq!(art.missing(), []);
}

#[test]
fn a_font_that_cannot_be_used_says_why() {
    let snapshot = workspace(
        r#"
//- mod/interface/core.gfx
bitmapfonts = {
    bitmapfont = { name = bare path = "gfx/bare" }
    bitmapfont = { name = gone path = "gfx/gone" }
    bitmapfont = { name = xml path = "gfx/xml" }
}
//- mod/gfx/bare.fnt
common lineHeight=10
//- mod/gfx/xml.fnt
<font><common lineHeight="10"/></font>
"#,
        &["mod/gfx/xml.dds"],
    );
    let art = Art::new(&snapshot);
    assert!(["bare", "gone", "xml"].iter().all(|name| art.font(name).bitmap.is_none()));
    let fonts = art.missing().into_iter().filter(|it| it.kind == "font");
    let expected = [
        "`gfx/bare.dds` is absent or cannot be decoded",
        "`gfx/gone.fnt` is absent",
        "`gfx/xml.fnt` is not in BMFont's text format",
    ];
    assert_eq!(Vec::from_iter(fonts.filter_map(|it| it.problem)), expected);
}
