//! One line of Markdown as the words that a reader sees.

/// Drops emphasis, code marks, anchors, images and link targets, and resolves escapes.
pub fn plain_text(line: &str) -> String {
    let mut text = String::with_capacity(line.len());
    let mut rest = line.trim();
    // Where the text of the innermost open link begins, and whether it is an image's.
    let mut link = None;
    while let Some(found) = rest.find(['\\', '*', '`', '[', ']', '<']) {
        text.push_str(&rest[..found]);
        let mark = char::from(rest.as_bytes()[found]);
        rest = &rest[found + 1..];
        match (mark, link) {
            ('\\', _) if rest.starts_with(|next: char| next.is_ascii_punctuation()) => {
                text.push_str(&rest[..1]);
                rest = &rest[1..];
            }
            ('`', _) => {}
            ('*', _) if !(text.ends_with(' ') && rest.starts_with(' ')) => {}
            ('[', _) => {
                link = Some((text.len(), text.ends_with('!')));
                text.push('[');
            }
            (']', Some((start, image))) if rest.starts_with('(') => {
                if image {
                    text.truncate(start - 1);
                } else {
                    text.remove(start);
                }
                link = None;
                rest = after(rest, if rest.starts_with("(<") { ">)" } else { ")" });
            }
            ('<', _) if ["a ", "/a>", "br"].iter().any(|tag| is_tag(rest, tag)) => {
                text.push(' ');
                rest = after(rest, ">");
            }
            _ => text.push(mark),
        }
    }
    text.push_str(rest);
    text.trim().to_owned()
}

fn is_tag(rest: &str, tag: &str) -> bool {
    rest.strip_prefix(tag).is_some_and(|tail| tag != "br" || tail.starts_with(['>', '/', ' ']))
}

fn after<'a>(text: &'a str, end: &str) -> &'a str {
    text.split_once(end).map_or("", |(_, rest)| rest)
}
