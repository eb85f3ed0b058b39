//! Turns text into terms, and holds what `data/words.txt` says about them.

use std::sync::LazyLock;

use hashbrown::{HashMap, HashSet};
use rust_stemmers::{Algorithm, Stemmer};

pub(super) static WORDS: LazyLock<Words> =
    LazyLock::new(|| Words::read(include_str!("../../data/words.txt")));

/// What a question asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ask {
    Action,
    Check,
    Modifier,
    Hook,
    Guide,
    Console,
    Define,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Direction {
    Add,
    Remove,
    Set,
}

/// Words that tell something about the question that holds them.
pub(super) struct Cue<T> {
    words: Vec<&'static str>,
    only_at_start: bool,
    tells: T,
}

/// Players' terms, and the documentation's ways of saying the same.
pub(super) struct Meaning {
    pub(super) said: Vec<String>,
    pub(super) written: Vec<Vec<String>>,
}

#[derive(Default)]
pub(super) struct Words {
    ignored: HashSet<&'static str>,
    light: HashSet<String>,
    pub(super) anchors: HashSet<String>,
    whole: HashMap<&'static str, &'static str>,
    /// From stem to term.
    same: HashMap<String, String>,
    /// By the first term that is said.
    pub(super) meanings: HashMap<String, Vec<Meaning>>,
    pub(super) asks: Vec<Cue<Ask>>,
    pub(super) asides: Vec<Cue<()>>,
    openings: Vec<Cue<()>>,
    pub(super) hints: Vec<Cue<Ask>>,
    pub(super) directions: Vec<Cue<Direction>>,
}

impl Words {
    /// The term that a lower-case word is indexed under.
    pub(super) fn term(&self, word: &str) -> String {
        if let Some(term) = self.whole.get(word) {
            // The capital keeps it apart from every stem.
            return term.to_ascii_uppercase();
        }
        let stem = stem(word);
        self.same.get(&stem).cloned().unwrap_or(stem)
    }

    pub(super) fn ignores(&self, word: &str) -> bool {
        self.ignored.contains(word) || word.bytes().all(|byte| byte.is_ascii_digit())
    }

    /// Whether a term says little about the subject of a question.
    pub(super) fn is_light(&self, term: &str) -> bool {
        self.light.contains(term)
    }

    /// How many of these lower-case words are an opening such as "is there a way to".
    pub(super) fn opening(&self, words: &[&str]) -> usize {
        let openings = self.openings.iter().filter(|opening| words.starts_with(&opening.words));
        openings.map(|opening| opening.words.len()).max().unwrap_or(0)
    }

    fn read(data: &'static str) -> Words {
        let mut words = Words::default();
        // Terms depend on the first two of these sections, so those are read before the rest.
        for (said, term) in section(data, "whole").map(halves) {
            words.whole.extend(said.split(' ').map(|word| (word, term)));
        }
        for (word, variants) in section(data, "same").map(halves) {
            let term = words.term(word);
            words.same.extend(items(variants, ',').map(|variant| (stem(variant), term.clone())));
        }
        words.ignored = section(data, "ignored").flat_map(|line| line.split(' ')).collect();
        [words.light, words.anchors] = ["light", "anchors"].map(|name| {
            let listed = section(data, name).flat_map(|line| line.split(' '));
            listed.map(|word| words.term(word)).collect()
        });
        for (said, written) in section(data, "means").map(halves) {
            let written: Vec<Vec<_>> = items(written, ';')
                .map(|phrase| phrase.split(' ').filter(|word| !words.ignores(word)))
                .map(|phrase| phrase.map(|word| words.term(word)).collect())
                .collect();
            for phrase in items(said, ',') {
                let said: Vec<_> = phrase.split(' ').map(|word| words.term(word)).collect();
                let meanings = words.meanings.entry(said[0].clone()).or_default();
                meanings.push(Meaning { said, written: written.clone() });
            }
        }
        let asks = [
            ("asks action", Ask::Action),
            ("asks check", Ask::Check),
            ("asks modifier", Ask::Modifier),
            ("asks hook", Ask::Hook),
            ("asks guide", Ask::Guide),
            ("asks console", Ask::Console),
            ("asks define", Ask::Define),
        ];
        let directions = [
            ("direction add", Direction::Add),
            ("direction remove", Direction::Remove),
            ("direction set", Direction::Set),
        ];
        words.asks = cues(data, &asks);
        words.asides = cues(data, &[("asides", ())]);
        words.openings = cues(data, &[("openings", ())]);
        words.hints = cues(data, &[("hints check", Ask::Check)]);
        words.directions = cues(data, &directions);
        words
    }
}

/// What the first cue among these lower-case words tells.
pub(super) fn first_cue<T: Copy>(cues: &[Cue<T>], words: &[&str]) -> Option<T> {
    find_cue(cues, words).map(|(_, tells)| tells)
}

/// The place of the first cue and what it tells. The longest wins at one place.
pub(super) fn find_cue<T: Copy>(cues: &[Cue<T>], words: &[&str]) -> Option<(usize, T)> {
    (0..words.len()).find_map(|at| {
        let fits =
            |cue: &&Cue<T>| (at == 0 || !cue.only_at_start) && words[at..].starts_with(&cue.words);
        cues.iter().filter(fits).max_by_key(|cue| cue.words.len()).map(|cue| (at, cue.tells))
    })
}

/// The runs of letters, digits and underscores in a text.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .map(|token| token.trim_matches('_'))
        .filter(|token| !token.is_empty())
}

/// The lower-case words of a token such as `add_ideas` or `GetName`.
pub(super) fn parts(token: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(token.len());
    let mut after_lower = false;
    for letter in token.chars() {
        if after_lower && letter.is_uppercase() {
            spaced.push('_');
        }
        after_lower = letter.is_lowercase();
        spaced.extend(letter.to_lowercase());
    }
    spaced.split('_').filter(|part| !part.is_empty()).map(str::to_owned).collect()
}

/// The lines of a data file that are neither blank nor comments.
pub(super) fn data_lines(data: &'static str) -> impl Iterator<Item = &'static str> {
    data.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

pub(super) fn halves(line: &str) -> (&str, &str) {
    line.split_once(": ").expect("a vocabulary line has a colon")
}

pub(super) fn items(list: &str, separator: char) -> impl Iterator<Item = &str> {
    list.split(separator).map(str::trim)
}

fn section(data: &'static str, name: &str) -> impl Iterator<Item = &'static str> {
    let header = format!("[{name}]");
    let lines = data_lines(data).skip_while(move |line| *line != header).skip(1);
    lines.take_while(|line| !line.starts_with('['))
}

fn cues<T: Copy>(data: &'static str, sections: &[(&str, T)]) -> Vec<Cue<T>> {
    let mut cues = Vec::new();
    for &(name, tells) in sections {
        for phrase in section(data, name).flat_map(|line| items(line, ',')) {
            let words = phrase.trim_start_matches('^').split(' ').collect();
            cues.push(Cue { words, only_at_start: phrase.starts_with('^'), tells });
        }
    }
    cues
}

fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}
