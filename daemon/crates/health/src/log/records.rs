//! Splits `error.log` into records and merges the repeats.
//!
//! A record starts with `[HH:MM:SS]`, then a game date from 1.14 on, then `[source.cpp:N]: `. A line
//! without that continues the record above it.

use hashbrown::HashMap;
use hoi4d_syntax::text_start;

/// The rest of a longer message is not kept.
const LONGEST_MESSAGE: usize = 4_000;

const DAY: u32 = 24 * 60 * 60;

#[derive(Default)]
pub(super) struct Log {
    /// In the order in which they first appear.
    pub(super) entries: Vec<Entry>,
    /// Seconds from the first record to the last.
    pub(super) duration: u32,
}

pub(super) struct Entry {
    pub(super) module: String,
    pub(super) message: String,
    pub(super) count: usize,
    pub(super) first_line: usize,
    /// Seconds since midnight.
    pub(super) time: Option<u32>,
    /// The entry after it, if that one starts with `^^^` to give this one's place.
    pub(super) sequel: Option<usize>,
}

struct Record<'a> {
    time: Option<u32>,
    module: &'a [u8],
    message: std::ops::Range<usize>,
    line: usize,
}

impl Log {
    pub(super) fn parse(source: &[u8]) -> Log {
        let mut log = Log::default();
        let mut numbers: HashMap<(&[u8], &[u8]), usize> = HashMap::new();
        let (mut previous, mut clock) = (None, None);
        for Record { time, module, message, line } in records(source) {
            let message = source[message].trim_ascii();
            let number = *numbers.entry((module, message)).or_insert(log.entries.len());
            if number == log.entries.len() {
                let kept = &message[..message.len().min(LONGEST_MESSAGE)];
                log.entries.push(Entry {
                    module: String::from_utf8_lossy(module).into(),
                    message: String::from_utf8_lossy(kept).replace('\r', ""),
                    count: 0,
                    first_line: line,
                    time,
                    sequel: None,
                });
            }
            log.entries[number].count += 1;
            if let Some(above) = previous.replace(number).filter(|_| message.starts_with(b"^^^")) {
                log.entries[above].sequel.get_or_insert(number);
            }
            if let Some((now, before)) = time.and_then(|now| Some((now, clock.replace(now)?))) {
                // Threads log slightly out of order, and midnight passes.
                let step = (now + DAY - before) % DAY;
                log.duration = log.duration.saturating_add(if step < DAY / 2 { step } else { 0 });
            }
        }
        log
    }

    pub(super) fn size(&self) -> usize {
        let text = |entry: &Entry| entry.module.len() + entry.message.len();
        size_of_val(&self.entries[..]) + self.entries.iter().map(text).sum::<usize>()
    }
}

fn records(source: &[u8]) -> impl Iterator<Item = Record<'_>> {
    let mut start = text_start(source);
    let ends = memchr::memchr_iter(b'\n', source).chain([source.len()]);
    let lines = ends.zip(1..).map(move |(end, line)| {
        let text = &source[std::mem::replace(&mut start, end + 1)..end];
        let (time, module, rest) = head(text).unwrap_or((None, &[], text));
        Record { time, module, message: end - rest.len()..end, line }
    });
    let is_blank = |line: &Record<'_>| {
        line.time.is_none() && source[line.message.clone()].trim_ascii().is_empty()
    };
    let mut lines = lines.skip_while(is_blank).peekable();
    std::iter::from_fn(move || {
        let mut record = lines.next()?;
        while let Some(more) = lines.next_if(|line| line.time.is_none()) {
            record.message.end = more.message.end;
        }
        Some(record)
    })
}

/// The time, the engine's source file and the rest of a line that starts a record.
fn head(line: &[u8]) -> Option<(Option<u32>, &[u8], &[u8])> {
    let ([b'[', h1, h2, b':', m1, m2, b':', s1, s2, b']'], mut rest) = line.split_first_chunk()?
    else {
        return None;
    };
    let number = |tens: &u8, ones: &u8| {
        Some(char::from(*tens).to_digit(10)? * 10 + char::from(*ones).to_digit(10)?)
    };
    let time = (number(h1, h2)? * 3600 + number(m1, m2)? * 60 + number(s1, s2)?) % DAY;
    let mut module: &[u8] = &[];
    while let Some(end) = rest.starts_with(b"[").then(|| memchr::memchr(b']', rest)).flatten() {
        (module, rest) = (&rest[1..end], &rest[end + 1..]);
    }
    let module = module.split(|&byte| byte == b':').next()?;
    Some((Some(time), module, rest.strip_prefix(b":").unwrap_or(rest)))
}
