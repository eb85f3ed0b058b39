//! The inverted index: how strongly each term speaks for each topic, and each topic's labels.

use hashbrown::HashMap;
use hoi4d_gamedocs::{Role, plain_text};

use super::phrasings::phrasings;
use super::words::{Direction, WORDS, first_cue, parts, tokens};
use super::{Kind, Topic};
use crate::page::Page;

pub(super) type TermId = u32;

/// The parts of a topic's text.
#[derive(Clone, Copy)]
enum Field {
    Name,
    Phrasing,
    /// The page's title and the headings above.
    Context,
    Summary,
    Prose,
    Code,
}

#[derive(Default)]
pub(super) struct Postings {
    ids: HashMap<String, TermId>,
    pub(super) terms: Vec<Term>,
    /// One for each topic.
    pub(super) profiles: Vec<Profile>,
}

#[derive(Default)]
pub(super) struct Term {
    /// Topics in order, each with a strength between 0 and 1.
    pub(super) topics: Vec<(u32, f32)>,
    /// How much the term says: its inverse document frequency, lowered for a light word.
    pub(super) importance: f32,
}

pub(super) struct Profile {
    /// The name, then each phrasing.
    pub(super) labels: Vec<Vec<TermId>>,
    /// Terms that a question may add to a label without straying from it: a guide's page title.
    pub(super) setting: Vec<TermId>,
    pub(super) direction: Option<Direction>,
    pub(super) is_common: bool,
}

impl Postings {
    pub(super) fn of(pages: &[Page], topics: &[Topic]) -> Postings {
        let mut builder = Builder::default();
        for topic in topics {
            builder.add_topic(pages, topic);
        }
        let mut postings = builder.postings;
        // Thousands of defines would otherwise decide which words count as rare.
        let share = |topic: &Topic| if topic.kind == Kind::Define { 0.2 } else { 1.0 };
        let all: f32 = topics.iter().map(share).sum();
        for (text, &id) in &postings.ids {
            let term = &mut postings.terms[id as usize];
            let with: f32 =
                term.topics.iter().map(|&(topic, _)| share(&topics[topic as usize])).sum();
            // The floor keeps a word that pages use by chance from outweighing the rest.
            let rarity = (1.0 + all / (with + all * 0.004)).ln();
            term.importance = if WORDS.is_light(text) { rarity.min(3.0) * 0.55 } else { rarity };
        }
        postings
    }

    pub(super) fn id(&self, term: &str) -> Option<TermId> {
        self.ids.get(term).copied()
    }

    pub(super) fn importance(&self, term: TermId) -> f32 {
        self.terms[term as usize].importance
    }

    /// The most frequent term that is one slip of the finger away from this one.
    pub(super) fn corrected(&self, term: &str) -> Option<TermId> {
        let near = self.ids.iter().filter(|(known, _)| {
            known.len().abs_diff(term.len()) <= 1
                && known.bytes().next() == term.bytes().next()
                && strsim::osa_distance(known, term) == 1
        });
        let counted = near.map(|(_, &id)| (self.terms[id as usize].topics.len(), id));
        counted.max().filter(|(topics, _)| *topics >= 10).map(|(_, id)| id)
    }

    pub(super) fn weight(&self) -> usize {
        let postings: usize = self.terms.iter().map(|term| term.topics.capacity()).sum();
        postings * size_of::<(u32, f32)>() + (self.terms.len() + self.profiles.len()) * 128
    }
}

#[derive(Default)]
struct Builder {
    postings: Postings,
    /// Stemming is the slow step, so each distinct token goes through it once.
    seen: HashMap<String, Token>,
    /// For the topic being read: each term's count in each field, and the terms that have any.
    counts: Vec<[f32; 6]>,
    touched: Vec<TermId>,
    lengths: [f32; 6],
}

struct Token {
    words: Vec<TermId>,
    /// A script name is also a term as a whole.
    whole: Option<TermId>,
}

impl Builder {
    fn add_topic(&mut self, pages: &[Page], topic: &Topic) {
        let first = topic.citations[0];
        let document = &pages[first.page].document;
        let mut labels = vec![self.label(Field::Name, &document.sections[first.section].heading)];
        let phrasings = phrasings(topic.kind, &topic.key);
        labels.extend(phrasings.phrases.iter().map(|phrase| self.label(Field::Phrasing, phrase)));
        let title = self.label(Field::Context, &pages[first.page].subject());
        let mut last_summary = "";
        for citation in &topic.citations {
            let document = &pages[citation.page].document;
            // The game's JSON repeats its Markdown word for word.
            let summary = document.sections[citation.section].summary.as_str();
            if std::mem::replace(&mut last_summary, summary) != summary {
                self.read(Field::Summary, summary, |_| {});
            }
            for heading in document.trail(citation.section) {
                self.read(Field::Context, heading, |_| {});
            }
            for line in document.own_lines(citation.section).skip(1) {
                let text = document.line(line);
                match document.role(line) {
                    Role::Prose if text.contains(['\\', '[', '<']) => {
                        self.read(Field::Prose, &plain_text(text), |_| {});
                    }
                    Role::Prose => self.read(Field::Prose, text, |_| {}),
                    Role::Code => self.read(Field::Code, text, |_| {}),
                    Role::Heading | Role::Markup => {}
                }
            }
        }
        self.post(topic.kind);
        let verb = topic.key.split('_').next().filter(|_| topic.kind == Kind::Effect);
        self.postings.profiles.push(Profile {
            labels,
            setting: if topic.kind == Kind::Guide { title } else { vec![] },
            direction: first_cue(&WORDS.directions, verb.as_slice()),
            is_common: phrasings.is_common,
        });
    }

    /// BM25F: the fields' counts are weighted and summed, and then saturate together.
    fn post(&mut self, kind: Kind) {
        let topic = self.postings.profiles.len() as u32;
        let lengths = std::mem::take(&mut self.lengths);
        let dilution =
            |field: Field, usual: f32| 0.5 + 0.5 * (lengths[field as usize] / usual).max(0.5);
        let is_guide = kind == Kind::Guide;
        let context_weight = if is_guide { 1.2 } else { 0.3 };
        let summary_weight = 0.7 / dilution(Field::Summary, 20.0);
        let prose_weight = if is_guide {
            0.45 / dilution(Field::Prose, 150.0)
        } else {
            0.25 / dilution(Field::Prose, 40.0)
        };
        let code_weight = 0.2 / dilution(Field::Code, 40.0);
        for term in self.touched.drain(..) {
            let [name, phrasing, context, summary, prose, code] =
                std::mem::take(&mut self.counts[term as usize]);
            let count = name.min(1.0) * 3.0
                + phrasing.sqrt() * 2.0
                + context.min(1.0) * context_weight
                + summary * summary_weight
                + prose * prose_weight
                + code * code_weight;
            self.postings.terms[term as usize].topics.push((topic, count / (count + 1.0)));
        }
    }

    fn label(&mut self, field: Field, text: &str) -> Vec<TermId> {
        let mut terms = Vec::new();
        self.read(field, text, |term| terms.push(term));
        terms
    }

    /// Counts the terms of `text`, and hands its words to `each_word`.
    fn read(&mut self, field: Field, text: &str, mut each_word: impl FnMut(TermId)) {
        for token in tokens(text) {
            let token = self.seen.entry_ref(token).or_insert_with(|| {
                let mut intern = |term: String| {
                    *self.postings.ids.entry(term).or_insert_with(|| {
                        self.postings.terms.push(Term::default());
                        self.counts.push([0.0; 6]);
                        self.counts.len() as TermId - 1
                    })
                };
                let parts = parts(token);
                let words = parts.iter().filter(|word| !WORDS.ignores(word));
                Token {
                    words: words.map(|word| intern(WORDS.term(word))).collect(),
                    whole: (parts.len() > 1).then(|| intern(token.to_lowercase())),
                }
            });
            token.words.iter().copied().for_each(&mut each_word);
            self.lengths[field as usize] += token.words.len() as f32;
            for &term in token.words.iter().chain(&token.whole) {
                let counts = &mut self.counts[term as usize];
                if *counts == [0.0; 6] {
                    self.touched.push(term);
                }
                counts[field as usize] += 1.0;
            }
        }
    }
}
