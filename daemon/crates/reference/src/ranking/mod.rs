//! Finds the topics that answer a question. It knows pages and words, and nothing of tools.
//!
//! A topic scores by its text, with field-weighted BM25, and by the one name or phrasing that
//! the question comes closest to saying. What the question asks for then scales the score.

mod phrasings;
mod postings;
mod question;
mod score;
mod topics;
mod words;

use crate::page::Page;
use postings::Postings;
pub(crate) use question::Question;
use topics::Topics;
pub(crate) use topics::{Citation, Kind, Topic};

/// The searchable form of a set of pages.
pub(crate) struct Ranking {
    topics: Topics,
    postings: Postings,
}

impl Ranking {
    /// `pages` are in order of authority, which breaks ties.
    pub(crate) fn new(pages: &[Page]) -> Ranking {
        let topics = Topics::of(pages);
        let postings = Postings::of(pages, &topics.all);
        Ranking { topics, postings }
    }

    pub(crate) fn question(&self, text: &str) -> Question {
        Question::read(text, &self.postings)
    }

    pub(crate) fn topics(&self) -> &[Topic] {
        &self.topics.all
    }

    /// Roughly the bytes that this value holds.
    pub(crate) fn weight(&self) -> usize {
        self.topics.all.len() * 3 * size_of::<Topic>() + self.postings.weight()
    }
}

pub(crate) struct Match<'a> {
    pub(crate) topic: &'a Topic,
    pub(crate) score: f32,
}
