//! Checks of the bitmaps: their form, and how `provinces.bmp` agrees with the table of provinces.

use hoi4d_index::SourceError;
use hoi4d_tool::Severity;

use super::{MOST_OF_A_KIND, Report};
use crate::bitmap::{Header, Pixel};
use crate::ground::{BITMAP, Ground};
use crate::map::Entity;
use crate::shapes::{Patch, Shapes};

hoi4d_tool::rules! { pub(crate),
    MAP_BITMAP_INVALID: Error, Map, "A map bitmap is truncated, or has a depth, header or size that the game cannot load.",
        "Save it as an uncompressed BMP without colour space information: 24-bit for provinces, 8-bit for the rest.";
    MAP_COLOR_UNDEFINED: Error, Map, "`provinces.bmp` has a colour that `definition.csv` lacks.",
        "Paint over it without smoothing, or add a province with that colour.";
    MAP_PROVINCE_WITHOUT_PIXELS: Error, Map, "No pixel of `provinces.bmp` has the province's colour.",
        "Paint it, or take it out with the operation `remove_province`.";
    MAP_PROVINCE_TOO_SMALL: Warning, Map, "The province has 8 pixels or fewer, which the game logs.",
        "Enlarge it, or merge it into a neighbour.";
    MAP_PROVINCE_TOO_LARGE: Warning, Map, "The province spans over an eighth of the map, which the game logs.",
        "Look for stray pixels of its colour, or split it.";
    MAP_X_CROSSING: Warning, Map, "Four provinces meet at one corner, which the game logs.",
        "Give one of the four pixels the colour of another.";
}

const GAME_MAX_PIXELS: u32 = 13_238_272;
const TINY_PIXELS: u32 = 8;

/// The 8-bit bitmaps, and whether each must be as large as the map.
const INDEXED: [(&str, bool); 5] = [
    ("heightmap.bmp", true),
    ("terrain.bmp", true),
    ("rivers.bmp", true),
    ("trees.bmp", false),
    ("cities.bmp", false),
];

pub(super) fn check(report: &mut Report<'_>) -> Result<(), SourceError> {
    let map = report.map;
    let mut size = None;
    if let Some(file) = map.file(BITMAP) {
        let header = Shapes::of(file)?.map(|shapes| shapes.header);
        size = header.as_ref().ok().copied();
        form(report, BITMAP, header.and_then(loadable), None);
    }
    for (name, is_full_size) in INDEXED {
        if let Some(file) = map.file(name) {
            form(report, name, Header::of(file, 8)?, size.filter(|_| is_full_size));
        }
    }
    report.ground.inspect(|ground| provinces(report, ground));
    Ok(())
}

/// The game's limits on the size of the map.
fn loadable(header: Header) -> Result<Header, String> {
    if !header.width.is_multiple_of(256) || !header.height.is_multiple_of(256) {
        Err(format!("is {}, and each side must be a multiple of 256", header.size()))
    } else if header.width * header.height > GAME_MAX_PIXELS {
        Err(format!("is {}, and the game loads at most {GAME_MAX_PIXELS} pixels", header.size()))
    } else {
        Ok(header)
    }
}

/// Reports the first fault of a bitmap's header. `map` is the one whose size it must have.
fn form(report: &mut Report<'_>, name: &str, header: Result<Header, String>, map: Option<Header>) {
    let (mut spots, mut severity) = (vec![report.top_of(name)], Severity::Error);
    let problem = match (header, map) {
        (Err(problem), _) => problem,
        (Ok(Header { information_bytes: bytes, .. }), _) if bytes != 40 => {
            format!("has a {bytes}-byte header, and the game needs the 40-byte one")
        }
        (Ok(header), Some(map)) if header.bounds() != map.bounds() => {
            spots.push(report.top_of(BITMAP));
            format!("is {}, and the map is {}", header.size(), map.size())
        }
        // The wiki describes only the other order, and what the game makes of this one is not known.
        (Ok(header), _) if header.is_top_down => {
            severity = Severity::Warning;
            "stores its top row first, and the game's bitmaps store the bottom one first".into()
        }
        _ => return,
    };
    let message = format!("`{}` {problem}", report.map.path(name));
    report.add(MAP_BITMAP_INVALID, &spots, name.into(), message);
    report.soften(severity);
}

pub(crate) fn is_tiny(patch: &Patch) -> bool {
    patch.pixels <= TINY_PIXELS
}

fn provinces(report: &mut Report<'_>, ground: &Ground) {
    let (table, shapes) = (&ground.map.provinces, &ground.shapes);
    let bitmap = [report.top_of(BITMAP), report.top_of("definition.csv")];
    // A row that cannot be read may be the one with the colour.
    let is_undefined =
        |patch: &&Patch| table.table.is_read() && table.with_colour(patch.colour).is_none();
    let undefined: Vec<_> = shapes.patches.iter().filter(is_undefined).collect();
    report.first_of(&undefined, MOST_OF_A_KIND, |report, patch| {
        let Patch { colour, pixels, anchor: Pixel { x, y }, .. } = patch;
        let [_, red, green, blue] = colour.to_be_bytes();
        let subject = format!("{red};{green};{blue}");
        let message = format!(
            "no province has the colour {subject}, which {pixels} pixels have, as at {x}, {y}"
        );
        report.add(MAP_COLOR_UNDEFINED, &bitmap, subject, message);
    });
    for province in table.all() {
        let about = (Entity::Province, province.id);
        let Some(patch @ Patch { pixels, bounds, anchor: Pixel { x, y }, .. }) =
            shapes.patch(province.colour)
        else {
            report.about(MAP_PROVINCE_WITHOUT_PIXELS, about, &bitmap, "has no pixel of its colour");
            continue;
        };
        let is_on_seam = bounds.width == shapes.header.width;
        if is_tiny(patch) {
            report.about(
                MAP_PROVINCE_TOO_SMALL,
                about,
                &bitmap,
                &format!("has only {pixels} pixels, at {x}, {y}"),
            );
        } else if bounds.height > shapes.header.height / 8
            || !is_on_seam && bounds.width > shapes.header.width / 8
        {
            let rest = format!(
                "spans {} by {} pixels, over an eighth of the map",
                bounds.width, bounds.height
            );
            report.about(MAP_PROVINCE_TOO_LARGE, about, &bitmap, &rest);
        }
    }
    report.first_of(&shapes.crossings, MOST_OF_A_KIND, |report, &pixel @ Pixel { x, y }| {
        let own = ground.at(pixel).and_then(|it| report.entity(Entity::Province, it.id));
        let spots = [own.filter(|_| bitmap[0].is_some_and(|spot| spot.0.is_in_mod())), bitmap[0]];
        let message = format!("four provinces meet at the top left corner of the pixel {x}, {y}");
        report.add(MAP_X_CROSSING, &spots, format!("{x},{y}"), message);
    });
}
