//! Reads a question: the things that it is about, the names in it, and what it asks for.

use super::postings::{Postings, TermId};
use super::words::{Ask, Direction, WORDS, find_cue, first_cue, parts, tokens};

/// How far a synonym counts as the word itself. Several words leave less doubt than one.
const WORD_TRUST: f32 = 0.75;
const PHRASE_TRUST: f32 = 0.9;
const ASIDE_EMPHASIS: f32 = 0.5;
/// About the importance of the rarest known word.
const FOREIGN_IMPORTANCE: f32 = 5.0;

pub(crate) struct Question {
    pub(super) subjects: Vec<Subject>,
    pub(super) ask: Option<Ask>,
    pub(super) direction: Option<Direction>,
    /// The whole question in lower case, if it is one name.
    pub(super) bare_name: Option<String>,
    /// The lower-case script names among its words.
    pub(super) names: Vec<String>,
    /// The importance of its words that no page or vocabulary knows.
    foreign: f32,
    /// Whether it has a word that hardly anyone uses but about the game.
    is_anchored: bool,
}

/// One word of the question.
pub(super) struct Subject {
    term: String,
    pub(super) importance: f32,
    /// The word itself and what it may mean, of which the best one counts.
    pub(super) readings: Vec<Reading>,
}

pub(super) struct Reading {
    pub(super) terms: Vec<TermId>,
    /// 1 for the word itself.
    pub(super) trust: f32,
}

struct Word {
    text: String,
    term: String,
    /// Part of a script name, or a capitalised word inside a sentence: perhaps the asker's own.
    is_name: bool,
}

impl Question {
    pub(super) fn read(text: &str, postings: &Postings) -> Question {
        let mut words = Vec::new();
        let mut names = Vec::new();
        for (place, token) in tokens(text).enumerate() {
            let parts = parts(token);
            let is_name = parts.len() > 1 || (place > 0 && token.starts_with(char::is_uppercase));
            names.extend((parts.len() > 1).then(|| token.to_lowercase()));
            words.extend(parts.into_iter().map(|text| Word {
                term: WORDS.term(&text),
                text,
                is_name,
            }));
        }
        let said: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
        let opening = WORDS.opening(&said);
        let aside =
            find_cue(&WORDS.asides, &said).map(|(at, ())| at).filter(|at| *at > opening + 1);
        let aside = aside.unwrap_or(words.len());
        let request = &said[opening..aside];
        let direction = first_cue(&WORDS.directions, request);
        let ask = first_cue(&WORDS.asks, request)
            .or(direction.map(|_| Ask::Action))
            .or_else(|| first_cue(&WORDS.hints, request));
        let bare = text
            .split('=')
            .next()
            .unwrap_or(text)
            .trim_matches([' ', '\t', '\n', '`', '"', '\'', '?']);
        let bare_name = (!bare.contains(' ')).then(|| bare.to_lowercase());
        let is_anchored = names.iter().any(|name| postings.id(name).is_some())
            || words.iter().any(|word| WORDS.anchors.contains(&word.term));
        let mut question = Question {
            subjects: vec![],
            ask,
            direction,
            bare_name,
            names,
            foreign: 0.0,
            is_anchored,
        };
        question.add_words(&words, aside, postings);
        for name in &question.names {
            if let Some(id) = postings.id(name) {
                question.subjects.push(Subject {
                    term: name.clone(),
                    importance: 2.0 * postings.importance(id),
                    readings: vec![Reading { terms: vec![id], trust: 1.0 }],
                });
            }
        }
        question
    }

    /// Whether the question spells out this lower-case script name.
    pub(crate) fn has_name(&self, name: &str) -> bool {
        self.names.iter().chain(&self.bare_name).any(|own| own == name)
    }

    pub(super) fn importance(&self) -> f32 {
        self.subjects.iter().map(|subject| subject.importance).sum()
    }

    /// Whether the best score is high enough for the question to be about the game at all.
    pub(super) fn is_answered_by(&self, score: f32) -> bool {
        let known = self.importance() / (self.importance() + self.foreign);
        let is_keyword_search = self.foreign == 0.0 && self.subjects.len() <= 2;
        is_keyword_search
            || if self.is_anchored { score * known >= 0.2 } else { score * known.powi(3) >= 0.39 }
    }

    /// How much of the question a line of text says in the question's own words.
    pub(crate) fn presence_in(&self, line: &str) -> f32 {
        let line = line.to_lowercase().replace('\\', "");
        let said =
            self.subjects.iter().filter(|subject| line.contains(&subject.term.to_lowercase()));
        said.map(|subject| subject.importance).sum()
    }

    fn add_words(&mut self, words: &[Word], aside: usize, postings: &Postings) {
        let mut readings: Vec<Vec<Reading>> = words
            .iter()
            .map(|word| postings.id(&word.term).map(|id| Reading { terms: vec![id], trust: 1.0 }))
            .map(Vec::from_iter)
            .collect();
        for (at, word) in words.iter().enumerate() {
            for meaning in WORDS.meanings.get(&word.term).into_iter().flatten() {
                let span = at..at + meaning.said.len();
                let said = words.get(span.clone()).unwrap_or_default();
                if !said.iter().map(|word| &word.term).eq(&meaning.said) {
                    continue;
                }
                let trust = if said.len() > 1 { PHRASE_TRUST } else { WORD_TRUST };
                for written in &meaning.written {
                    let terms: Option<Vec<_>> =
                        written.iter().map(|term| postings.id(term)).collect();
                    for (terms, at) in
                        terms.iter().flat_map(|terms| span.clone().map(move |at| (terms, at)))
                    {
                        readings[at].push(Reading { terms: terms.clone(), trust });
                    }
                }
            }
        }
        for (at, (word, mut readings)) in words.iter().zip(readings).enumerate() {
            if WORDS.ignores(&word.text)
                || self.subjects.iter().any(|known| known.term == word.term)
            {
                continue;
            }
            if readings.is_empty() && word.term.len() > 5 {
                let corrected = postings.corrected(&word.term);
                readings.extend(corrected.map(|id| Reading { terms: vec![id], trust: WORD_TRUST }));
            }
            let Some(first) = readings.first() else {
                if !word.is_name && !WORDS.is_light(&word.term) {
                    self.foreign += FOREIGN_IMPORTANCE;
                }
                continue;
            };
            let importance =
                first.terms.iter().map(|&term| postings.importance(term)).fold(0.0, f32::max);
            let importance = if at < aside { importance } else { importance * ASIDE_EMPHASIS };
            self.subjects.push(Subject { term: word.term.clone(), importance, readings });
        }
    }
}
