//! The colour of a country on the map.

use hashbrown::HashMap;
use hoi4d_index::{Snapshot, SourceError, SourceFile};
use hoi4d_rules::Kind;
use hoi4d_syntax::Node;

use crate::bitmap::Rgb;

/// From `colors.txt`, or else from the country's own file. A tag with neither is left out.
pub(crate) fn colours<'a>(
    snapshot: &Snapshot,
    tags: &[&'a str],
) -> Result<HashMap<&'a str, Rgb>, SourceError> {
    let list = snapshot.file("common/countries/colors.txt").map(SourceFile::script).transpose()?;
    let entries = list.iter().flat_map(|list| list.root().children());
    let listed: HashMap<_, _> =
        entries.filter_map(|it| Some((it.key()?.bytes, colour_in(it)?))).collect();
    let mut colours = HashMap::new();
    for &tag in tags {
        let colour = match listed.get(tag.as_bytes()) {
            Some(&colour) => Some(colour),
            None => own_colour(snapshot, tag)?,
        };
        colours.extend(colour.map(|colour| (tag, colour)));
    }
    Ok(colours)
}

fn own_colour(snapshot: &Snapshot, tag: &str) -> Result<Option<Rgb>, SourceError> {
    let Some(definition) = snapshot.definition(Kind::COUNTRY_TAG, tag) else { return Ok(None) };
    let tags = definition.file.script()?;
    let path = tags.node_at(definition.span()).and_then(Node::scalar);
    let file = path.and_then(|path| snapshot.file(&format!("common/{}", path.text())));
    Ok(file.map(SourceFile::script).transpose()?.and_then(|script| colour_in(script.root())))
}

fn colour_in(block: Node<'_>) -> Option<Rgb> {
    let node = block.get("color")?;
    let parts: Vec<_> = node.children().filter_map(Node::number).map(|part| part as f32).collect();
    let &[a, b, c] = parts.first_chunk()?;
    let written = &node.script().source()[node.value_span().range()];
    if written.get(..3).is_some_and(|model| model.eq_ignore_ascii_case(b"hsv")) {
        return Some(from_hsv(a, b, c));
    }
    Some(u32::from_be_bytes([0, a as u8, b as u8, c as u8]))
}

/// Each part is from 0 to 1.
pub(crate) fn from_hsv(hue: f32, saturation: f32, value: f32) -> Rgb {
    let [red, green, blue] = [5.0, 3.0, 1.0].map(|offset| {
        let turn = (offset + hue * 6.0).rem_euclid(6.0);
        (255.0 * value * (1.0 - saturation * turn.min(4.0 - turn).clamp(0.0, 1.0))) as u8
    });
    u32::from_be_bytes([0, red, green, blue])
}
