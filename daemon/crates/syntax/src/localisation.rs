//! Localisation files. They are read line by line, and are not YAML.

use memchr::{memchr, memrchr};

use crate::{BOM, Span, SyntaxError, SyntaxErrorKind, Token, saving_error, text_start};

pub struct Localisation<'a> {
    /// `l_english` and the like, in source order.
    pub headers: Vec<Token<'a>>,
    pub entries: Vec<Entry<'a>>,
    pub errors: Vec<SyntaxError>,
}

/// `key:0 "value"`. An entry whose quotes are wrong is still listed, beside its error.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    pub key: Token<'a>,
    /// From the first quote to the last on the line, without them.
    pub value: Token<'a>,
    /// From the key to the closing quote.
    pub span: Span,
    /// The nearest header above, without its colon.
    pub header: Option<Token<'a>>,
}

pub fn parse(source: &[u8]) -> Localisation<'_> {
    let mut file = Localisation { headers: Vec::new(), entries: Vec::new(), errors: Vec::new() };
    if let Some(error) = saving_error(source) {
        file.errors.push(error);
        return file;
    }
    let mut start = text_start(source);
    if start > 0 && source[start..].starts_with(BOM) {
        file.error(SyntaxErrorKind::SecondBom, Span::new(start, start + BOM.len()));
        start += BOM.len();
    }
    for end in memchr::memchr_iter(b'\n', source).chain([source.len()]) {
        let line = Token { bytes: &source[start..end], span: Span::new(start, end), quoted: false };
        file.read_line(line.trim());
        start = end + 1;
    }
    // A file with no entries is a way to blank a lower file, and needs neither mark nor header.
    if let Some(first) = file.entries.first().copied() {
        if first.header.is_none() {
            file.error(SyntaxErrorKind::MissingHeader, first.key.span);
        }
        if !source.starts_with(BOM) {
            file.error(SyntaxErrorKind::MissingBom, Span::default());
        }
    }
    file.errors.sort_by_key(|error| error.span.start);
    file
}

/// The value of the entry that `text` holds, such as the bytes of an [`Entry::span`].
pub fn value_of(text: &[u8]) -> &[u8] {
    parse(text).entries.first().map_or(&[], |entry| entry.value.bytes)
}

impl<'a> Localisation<'a> {
    fn read_line(&mut self, line: Token<'a>) {
        if matches!(line.bytes.first(), None | Some(b'#')) {
            return;
        }
        let stop = memchr::memchr2(b':', b'"', line.bytes);
        let Some(colon) = stop.filter(|&at| line.bytes[at] == b':') else {
            return self.error(SyntaxErrorKind::MissingColon, line.span);
        };
        let key = line.slice(0, colon).trim();
        let rest = line.slice(colon + 1, line.bytes.len());
        let bare = matches!(rest.trim().bytes.first(), None | Some(b'#'));
        if bare && key.strip_prefix("l_").is_some() {
            return self.headers.push(key);
        }
        if key.bytes.is_empty() || key.bytes.iter().any(u8::is_ascii_whitespace) {
            return self.error(SyntaxErrorKind::BadKey, key.span);
        }
        let (value, end) = self.read_value(rest);
        let span = Span { start: key.span.start, end };
        self.entries.push(Entry { key, value, span, header: self.headers.last().copied() });
    }

    /// The value after a key's colon, and where the entry ends.
    fn read_value(&mut self, rest: Token<'a>) -> (Token<'a>, u32) {
        let length = rest.bytes.len();
        let Some(first) = memchr(b'"', rest.bytes) else {
            self.error(SyntaxErrorKind::MissingOpeningQuote, rest.span);
            let digits = rest.bytes.iter().take_while(|byte| byte.is_ascii_digit()).count();
            return (rest.slice(digits, length).trim(), rest.span.end);
        };
        let last = memrchr(b'"', rest.bytes).filter(|&last| last > first);
        let version = rest.slice(0, first).trim();
        if !version.bytes.iter().all(u8::is_ascii_digit) {
            let kind = match last {
                Some(_) if version.bytes.ends_with("\u{a0}".as_bytes()) => {
                    SyntaxErrorKind::NoBreakSpace
                }
                Some(_) => SyntaxErrorKind::BadVersion,
                None => SyntaxErrorKind::MissingOpeningQuote,
            };
            self.error(kind, version.span);
        } else if last.is_none() {
            self.error(SyntaxErrorKind::MissingClosingQuote, rest.slice(first, length).span);
        }
        let value = Token { quoted: true, ..rest.slice(first + 1, last.unwrap_or(length)) };
        (value, value.span.end + u32::from(last.is_some()))
    }

    fn error(&mut self, kind: SyntaxErrorKind, span: Span) {
        self.errors.push(SyntaxError { kind, span });
    }
}

/// Something in a value that the game replaces when it shows the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Markup<'a> {
    /// `$key$` or `$key|format$`: the key.
    Nested(Token<'a>),
    /// `£name` or `£name|frame`: the name, which is a sprite's without `GFX_`.
    Icon(Token<'a>),
    /// `[Scope.GetName]` or `[?variable|format]`: what stands between the brackets.
    Command(Token<'a>),
}

/// Each piece of markup in a value, with the span of all of it.
pub fn markup(value: Token<'_>) -> impl Iterator<Item = (Markup<'_>, Span)> {
    const POUND: [u8; 2] = [0xC2, 0xA3];
    let bytes = value.bytes;
    let in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = at + memchr::memchr3(b'$', b'[', POUND[1], &bytes[at..])?;
            let rest = &bytes[start + 1..];
            at = start + 1;
            let inner = |length: usize| value.slice(start + 1, start + 1 + length);
            let found = match bytes[start] {
                b'$' => memchr::memchr2(b'$', b' ', rest).filter(|&end| rest[end] == b'$').map(
                    |length| {
                        let key = inner(length).split(b'|').next().unwrap_or(inner(0));
                        (Markup::Nested(key), start, length + 1)
                    },
                ),
                b'[' => memchr::memchr2(b']', b'[', rest)
                    .filter(|&end| rest[end] == b']')
                    .map(|length| (Markup::Command(inner(length)), start, length + 1)),
                _ if bytes[..at].ends_with(&POUND) => {
                    let length = rest.iter().take_while(in_name).count();
                    let frame = rest[length..].strip_prefix(b"|").map_or(0, |frame| {
                        1 + frame.iter().take_while(|byte| byte.is_ascii_digit()).count()
                    });
                    let closed = rest[length + frame..].starts_with(&POUND);
                    let used = length + frame + if closed { POUND.len() } else { 0 };
                    (length > 0).then(|| (Markup::Icon(inner(length)), start - 1, used))
                }
                _ => None,
            };
            if let Some((markup, from, used)) = found {
                at += used;
                return Some((markup, value.slice(from, at).span));
            }
        }
    })
}
