//! A file's text as numbered lines, each with the part that it plays in its page.

/// What a line is to a reader who searches the page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Prose,
    Code,
    Heading,
    /// Fences, rules, and lists of scopes or versions.
    Markup,
}

#[derive(Debug)]
pub(crate) struct Lines {
    pub(crate) all: String,
    pub(crate) roles: Vec<Role>,
    /// Where each line starts, and then where the text ends.
    starts: Vec<usize>,
}

impl Lines {
    pub(crate) fn new(bytes: &[u8]) -> Lines {
        let bytes = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
        let all = String::from_utf8_lossy(bytes).into_owned();
        let mut starts = vec![0];
        starts.extend(memchr::memchr_iter(b'\n', all.as_bytes()).map(|newline| newline + 1));
        if starts.last() != Some(&all.len()) {
            starts.push(all.len());
        }
        Lines { all, roles: vec![Role::Prose; starts.len() - 1], starts }
    }

    pub(crate) fn count(&self) -> usize {
        self.roles.len()
    }

    /// The line without its ending, or nothing past the end of the file.
    pub(crate) fn text(&self, index: usize) -> &str {
        match self.starts.get(index..index + 2) {
            Some(&[start, end]) => self.all[start..end].trim_end_matches(['\n', '\r']),
            _ => "",
        }
    }

    /// The index of the line that holds the byte at `offset`.
    pub(crate) fn holding(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset) - 1
    }

    pub(crate) fn weight(&self) -> usize {
        self.all.len() + self.count() * (size_of::<usize>() + size_of::<Role>())
    }
}
