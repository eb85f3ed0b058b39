//! A file's line ending and indentation, and new script laid out in them.

/// How many indented lines decide the unit.
const SAMPLE: usize = 200;
/// They are looked for among this many, since a table has none.
const SEARCHED: usize = 2_000;

pub(crate) struct Style {
    pub(crate) newline: &'static str,
    pub(crate) unit: String,
}

impl Style {
    pub(crate) fn of(source: &[u8]) -> Style {
        let is_crlf = memchr::memchr(b'\n', source).is_some_and(|at| source[..at].ends_with(b"\r"));
        let lines = source.split(|&byte| byte == b'\n').take(SEARCHED);
        let indented = lines.filter(|line| !matches!(line.trim_ascii().first(), None | Some(b'#')));
        let indents: Vec<_> =
            indented.map(indent_of).filter(|indent| !indent.is_empty()).take(SAMPLE).collect();
        let spaced: Vec<_> = indents.iter().filter(|indent| !indent.contains('\t')).collect();
        let narrowest = spaced.iter().min().filter(|_| spaced.len() * 2 > indents.len());
        Style {
            newline: if is_crlf { "\r\n" } else { "\n" },
            unit: narrowest.map_or("\t", |indent| indent).into(),
        }
    }

    /// The script indented by its braces from `base`. The first line has no indentation and the
    /// last no ending.
    pub(crate) fn lay_out(&self, script: &str, base: &str) -> String {
        let mut out = String::new();
        let (mut depth, mut in_string) = (0usize, false);
        for (index, line) in script.trim().lines().enumerate() {
            out += if index == 0 { "" } else { self.newline };
            // A line that continues a string is part of its value.
            let line = if in_string { line } else { line.trim_start() };
            if index > 0 && !in_string && !line.is_empty() {
                let closing = line
                    .bytes()
                    .take_while(|byte| b"} \t".contains(byte))
                    .filter(|&byte| byte == b'}');
                out += base;
                out += &self.unit.repeat(depth.saturating_sub(closing.count()));
            }
            let mut bytes = line.bytes();
            while let Some(byte) = bytes.next() {
                match (byte, in_string) {
                    (b'\\', true) => _ = bytes.next(),
                    (b'"', _) => in_string = !in_string,
                    (b'#', false) => break,
                    (b'{', false) => depth += 1,
                    (b'}', false) => depth = depth.saturating_sub(1),
                    _ => {}
                }
            }
            out += if in_string { line } else { line.trim_end() };
        }
        out
    }
}

/// The spaces and tabs that a line starts with.
pub(crate) fn indent_of(line: &[u8]) -> &str {
    let length = line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    str::from_utf8(&line[..length]).unwrap_or_default()
}
