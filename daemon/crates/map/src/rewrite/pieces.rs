//! Changes to a state's block, as a tree that is merged into what the file already has.

use hoi4d_edit::FileEdit;
use hoi4d_eval::Date;
use hoi4d_syntax::{Node, Span};

use crate::Id;
use crate::state::{Change, Slot, date_of, is_branch};

/// A date with its key as written, or none for what is undated.
pub(super) type When = Option<(Date, String)>;

pub(super) enum Piece {
    /// Script to add as it is.
    Add(String),
    /// A key's value, or its removal.
    Set(String, Option<String>),
    /// A province's victory points, or their removal.
    Points(Id, Option<f64>),
    /// All the entries that there are to be for a [`Change::field`].
    Field(&'static str, Vec<String>),
    /// Goes into the blocks with this key, or else a new one.
    Block(String, Vec<Piece>),
}

impl Piece {
    pub(super) fn block(key: impl ToString, inside: Vec<Piece>) -> Piece {
        Piece::Block(key.to_string(), inside)
    }

    pub(super) fn amount(key: &str, value: Option<f64>) -> Piece {
        // Sums of decimals are not exact, and the game keeps three places. Adding 0 drops the
        // sign of a zero.
        Piece::Set(key.into(), value.map(|value| ((value * 1e3).round() / 1e3 + 0.0).to_string()))
    }

    /// Inside the history, at a date.
    pub(super) fn at(when: &When, inside: Vec<Piece>) -> Piece {
        match when {
            Some((_, key)) => Piece::block("history", vec![Piece::block(key, inside)]),
            None => Piece::block("history", inside),
        }
    }

    pub(super) fn level(when: &When, slot: &Slot, value: Option<f64>) -> Piece {
        let in_buildings = |piece| Piece::block("buildings", vec![piece]);
        let piece = match slot {
            Slot::Building(name) => in_buildings(Piece::amount(name, value)),
            Slot::ProvinceBuilding(id, name) => {
                in_buildings(Piece::block(id, vec![Piece::amount(name, value)]))
            }
            Slot::VictoryPoints(id) => Piece::Points(*id, value),
        };
        Piece::at(when, vec![piece])
    }

    /// As script for a block that has none of it. Empty if it only removes.
    fn written(self) -> String {
        match self {
            Piece::Add(script) => script,
            Piece::Set(key, value) => {
                value.map(|value| format!("{key} = {value}")).unwrap_or_default()
            }
            Piece::Points(id, value) => value.map(|value| points(id, value)).unwrap_or_default(),
            Piece::Field(_, entries) => entries.join("\n"),
            Piece::Block(key, inside) => match written(inside) {
                inside if inside.is_empty() => inside,
                inside => format!("{key} = {{\n{inside}\n}}"),
            },
        }
    }
}

pub(super) fn points(province: Id, value: f64) -> String {
    format!("victory_points = {{ {province} {value} }}")
}

pub(super) fn written(pieces: Vec<Piece>) -> String {
    let parts: Vec<_> =
        gathered(pieces).into_iter().map(Piece::written).filter(|it| !it.is_empty()).collect();
    parts.join("\n")
}

fn is_same_key(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b) || Date::parse(a).is_some_and(|date| Date::parse(b) == Some(date))
}

/// With one block for each key, and dated ones last.
fn gathered(pieces: Vec<Piece>) -> Vec<Piece> {
    let mut all: Vec<Piece> = Vec::new();
    for mut piece in pieces {
        if let Piece::Block(key, inside) = &mut piece
            && let Some(Piece::Block(_, first)) = all
                .iter_mut()
                .find(|it| matches!(it, Piece::Block(own, _) if is_same_key(own, key)))
        {
            first.append(inside);
        } else {
            all.push(piece);
        }
    }
    all.sort_by_key(date_of_piece);
    all
}

fn date_of_piece(piece: &Piece) -> Option<Date> {
    if let Piece::Block(key, _) = piece { Date::parse(key) } else { None }
}

/// `blocks` have one key, and count as one block.
pub(super) fn apply(edit: &mut FileEdit, blocks: &[Node<'_>], pieces: Vec<Piece>) {
    let entries = || blocks.iter().flat_map(|block| block.children());
    let keyed = |key: &str| -> Vec<_> {
        entries().filter(|it| it.key().is_some_and(|own| is_same_key(&own.text(), key))).collect()
    };
    let mut new = Vec::new();
    for piece in gathered(pieces) {
        let mut old = match &piece {
            Piece::Add(_) => Vec::new(),
            Piece::Set(key, _) => keyed(key),
            Piece::Block(key, _) => keyed(key).into_iter().filter(|it| it.is_block()).collect(),
            Piece::Points(id, _) => {
                entries().filter(|&it| province_of(it, false) == Some(*id)).collect()
            }
            Piece::Field(field, _) => entries()
                .filter(|&it| Change::of(it).is_some_and(|it| it.field() == *field))
                .collect(),
        };
        match (piece, old.last().copied()) {
            (piece, None) => new.push(piece),
            (Piece::Block(_, inside), _) => apply(edit, &old, inside),
            (Piece::Set(_, Some(value)), Some(last)) => {
                edit.replace_value(last.get("level").unwrap_or(last), &value)
            }
            (Piece::Points(id, Some(value)), Some(last)) => {
                edit.replace_entry(last, &points(id, value))
            }
            (Piece::Field(_, mut wanted), _) => {
                let squeezed = |text: &str| {
                    text.replace(['=', '{', '}'], " ")
                        .split_whitespace()
                        .collect::<Vec<_>>()
                        .join(" ")
                };
                old.retain(|node| {
                    let same =
                        wanted.iter().position(|entry| squeezed(entry) == squeezed(&node.text()));
                    same.map(|index| wanted.remove(index)).is_none()
                });
                let mut wanted = wanted.into_iter();
                for node in old {
                    match wanted.next() {
                        Some(entry) => edit.replace_entry(node, &entry),
                        None => edit.remove(node.span()),
                    }
                }
                new.extend(wanted.map(Piece::Add));
            }
            _ => old.iter().for_each(|node| edit.remove(node.span())),
        }
    }
    let Some(&block) = blocks.last() else { return };
    // What is undated goes above the dated blocks, and those in the order of their dates.
    for piece in new {
        let date = date_of_piece(&piece);
        let script = piece.written();
        match block.children().find(|&it| date_of(it) > date) {
            _ if script.is_empty() => {}
            Some(later) => edit.insert_before(later, &script),
            None => edit.append(block, &script),
        }
    }
}

/// The province that an entry of a history, or of its `buildings`, is about.
pub(super) fn province_of(node: Node<'_>, is_in_buildings: bool) -> Option<Id> {
    match Change::of(node) {
        Some(Change::Level(slot, _)) => slot.province(),
        _ => node.key().filter(|_| is_in_buildings).and_then(crate::tables::parsed),
    }
}

/// The entries of a state's history that `select` takes, inside their dates and conditions, and
/// their spans. `select` is also told whether the entry is in `buildings`.
pub(super) fn carried(
    state: Node<'_>,
    select: &dyn Fn(Node<'_>, bool) -> bool,
) -> (Vec<Piece>, Vec<Span>) {
    let mut spans = Vec::new();
    let inside: Vec<_> =
        state.all("history").flat_map(|it| carry(it, false, select, &mut spans)).collect();
    (Vec::from_iter((!inside.is_empty()).then(|| Piece::block("history", inside))), spans)
}

fn carry(
    block: Node<'_>,
    is_in_buildings: bool,
    select: &dyn Fn(Node<'_>, bool) -> bool,
    spans: &mut Vec<Span>,
) -> Vec<Piece> {
    // The branches of a chain that hold nothing, which a later `else` still needs above it.
    let (mut pieces, mut chain) = (Vec::new(), Vec::new());
    for node in block.children().filter(|node| !node.key_is("limit")) {
        let Some(key) = node.key().map(|key| key.text()) else { continue };
        if is_branch(node) {
            let inside = written(carry(node, false, select, spans));
            let limit = node.get("limit").map(|limit| portable(limit) + "\n").unwrap_or_default();
            if node.key_is("if") {
                chain.clear();
            }
            chain.push(Piece::Add(format!("{key} = {{\n{limit}{inside}\n}}")));
            if !inside.is_empty() {
                pieces.append(&mut chain);
            }
        } else if node.key_is("buildings") || date_of(node).is_some() {
            let inside = carry(node, node.key_is("buildings"), select, spans);
            pieces.extend((!inside.is_empty()).then(|| Piece::block(key, inside)));
        } else if select(node, is_in_buildings) {
            spans.push(node.span());
            pieces.push(Piece::Add(portable(node)));
        }
    }
    pieces
}

/// An entry as it is written, but for constants, which hold only in their own file.
fn portable(entry: Node<'_>) -> String {
    let (source, mut text) = (entry.script().source(), Vec::<u8>::new());
    let mut done = entry.span().start as usize;
    for node in std::iter::once(entry).chain(entry.descendants()) {
        if let (Some(written), Some(value)) = (node.scalar(), node.resolved())
            && written.span != value.span
        {
            text.extend(&source[done..written.span.start as usize]);
            text.extend(value.bytes);
            done = written.span.end as usize;
        }
    }
    text.extend(&source[done..entry.span().end as usize]);
    String::from_utf8_lossy(&text).into()
}
