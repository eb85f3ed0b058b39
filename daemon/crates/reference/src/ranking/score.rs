//! Scores topics against a question.

use super::postings::{Profile, TermId};
use super::question::{Question, Subject};
use super::words::{Ask, Direction};
use super::{Kind, Match, Ranking, Topic};

/// How many topics, the best by their text, have their labels compared with the question.
const CANDIDATES: usize = 200;
/// The score of a topic whose name is the whole question. No other score comes near it.
const EXACT: f32 = 10.0;
/// What a topic gains when its script name stands in a longer question.
const MENTIONED: f32 = 0.6;
const LABEL_WEIGHT: f32 = 0.7;
/// Matches that score less than this share of the best one are noise.
const LEAST_SHARE: f32 = 0.35;

impl Ranking {
    /// The topics that `admits` lets through and that answer the question, best first.
    pub(crate) fn search(
        &self,
        question: &Question,
        admits: &dyn Fn(&Topic) -> bool,
    ) -> Vec<Match<'_>> {
        let topics = &self.topics.all;
        let mut scores = self.text_scores(question);
        let named = self.named_topics(question);
        for &(topic, bonus) in &named {
            scores[topic] += bonus;
        }
        let mut candidates: Vec<(usize, f32)> = (0..topics.len())
            .filter(|&topic| scores[topic] > 0.0 && admits(&topics[topic]))
            .map(|topic| (topic, scores[topic] * self.fitness(question, topic)))
            .collect();
        let best_first =
            |a: &(usize, f32), b: &(usize, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
        if candidates.len() > CANDIDATES {
            candidates.select_nth_unstable_by(CANDIDATES, best_first);
            candidates.truncate(CANDIDATES);
        }
        for (topic, score) in &mut candidates {
            let profile = &self.postings.profiles[*topic];
            let labels =
                profile.labels.iter().map(|label| self.label_score(question, label, profile));
            let found = scores[*topic] + LABEL_WEIGHT * labels.fold(0.0, f32::max);
            let is_exact = named.contains(&(*topic, EXACT));
            *score = if is_exact { EXACT } else { found * self.fitness(question, *topic) };
        }
        candidates.sort_unstable_by(best_first);
        let best = candidates.first().map_or(0.0, |best| best.1);
        if named.is_empty() && !question.is_answered_by(best) {
            return vec![];
        }
        let least = best.min(1.5) * LEAST_SHARE;
        let kept = candidates.into_iter().take_while(|(_, score)| *score >= least);
        kept.map(|(topic, score)| Match { topic: &topics[topic], score }).collect()
    }

    /// The topics that the question names, each with what that adds to its score.
    fn named_topics(&self, question: &Question) -> Vec<(usize, f32)> {
        let mut named = Vec::new();
        if let Some(name) = &question.bare_name {
            // `NDefines.NGame.START_DATE` is listed by its last part.
            let mut topics = self.topics.named(name);
            if topics.is_empty() {
                topics = self.topics.named(name.rsplit('.').next().unwrap_or(name));
            }
            // A plain word such as `event` is not a request for the console command.
            let is_word = question.names.is_empty() && !name.contains('.');
            topics.retain(|&topic| !is_word || self.topics.all[topic].kind < Kind::Guide);
            named.extend(topics.into_iter().map(|topic| (topic, EXACT)));
        }
        for name in &question.names {
            let mut topics = self.topics.named(name);
            if topics.is_empty() && self.postings.id(name).is_none() {
                topics = self.topics.nearly_named(name);
            }
            named.extend(topics.into_iter().map(|topic| (topic, MENTIONED)));
        }
        named
    }

    /// For every topic, the share of the question that its text speaks for, from 0 to 1.
    fn text_scores(&self, question: &Question) -> Vec<f32> {
        let count = self.topics.all.len();
        let total = question.importance();
        let (mut scores, mut best, mut sums) =
            (vec![0.0; count], vec![0.0f32; count], vec![0.0; count]);
        for subject in &question.subjects {
            for reading in &subject.readings {
                let postings = reading
                    .terms
                    .iter()
                    .flat_map(|&term| &self.postings.terms[term as usize].topics);
                for &(topic, strength) in postings.clone() {
                    sums[topic as usize] += strength;
                }
                let scale = self.worth(subject, &reading.terms) * reading.trust
                    / reading.terms.len() as f32;
                for &(topic, _) in postings {
                    let sum: f32 = std::mem::take(&mut sums[topic as usize]);
                    best[topic as usize] = best[topic as usize].max(sum * scale);
                }
            }
            for (score, best) in scores.iter_mut().zip(&mut best) {
                *score += std::mem::take(best) / total;
            }
        }
        scores
    }

    /// A rare word that is read as a common one is worth less than itself.
    fn worth(&self, subject: &Subject, terms: &[TermId]) -> f32 {
        let read: f32 = terms.iter().map(|&term| self.postings.importance(term)).sum();
        subject.importance.min(read * 2.0)
    }

    /// How nearly the question and the label say the same, from 0 to a little over 1.
    fn label_score(&self, question: &Question, label: &[TermId], profile: &Profile) -> f32 {
        let label = &label[..label.len().min(32)];
        let mut said = [0.0f32; 32];
        let (mut asked, mut in_order, mut previous) = (0.0, 0.0, None);
        for subject in &question.subjects {
            let (mut best, mut place) = (0.0f32, None);
            for reading in &subject.readings {
                if !reading
                    .terms
                    .iter()
                    .all(|term| label.contains(term) || profile.setting.contains(term))
                {
                    continue;
                }
                best = best.max(self.worth(subject, &reading.terms) * reading.trust);
                for (at, _) in
                    label.iter().enumerate().filter(|(_, term)| reading.terms.contains(term))
                {
                    said[at] = said[at].max(reading.trust);
                    place = place.or(Some(at));
                }
            }
            asked += best;
            if place.is_some() && place == previous.map(|at: usize| at + 1) {
                in_order += 1.0;
            }
            previous = place;
        }
        let importances = label.iter().map(|&term| self.postings.importance(term));
        let covered: f32 =
            importances.clone().zip(said).map(|(importance, said)| importance * said).sum();
        if covered == 0.0 {
            return 0.0;
        }
        let covered = covered / importances.sum::<f32>();
        let order = 1.0 + 0.2 * in_order / question.subjects.len() as f32;
        (asked / question.importance()).powf(1.3) * covered.powf(0.7) * order
    }

    /// How well a topic's kind and verb suit what is asked, whatever its words.
    fn fitness(&self, question: &Question, topic: usize) -> f32 {
        let profile = &self.postings.profiles[topic];
        let direction = match (question.direction, profile.direction) {
            (Some(asked), Some(done)) if asked == done => 1.05,
            (Some(Direction::Remove), Some(Direction::Add)) => 0.8,
            (Some(Direction::Add | Direction::Set), Some(Direction::Remove)) => 0.75,
            (None, Some(Direction::Remove)) => 0.9,
            _ => 1.0,
        };
        let usage = if profile.is_common { 1.15 } else { 1.0 };
        let kind = self.topics.all[topic].kind;
        suitability(question.ask, kind) * direction * usage
    }
}

fn suitability(ask: Option<Ask>, kind: Kind) -> f32 {
    // The columns are in the order of `Kind`: effect, trigger, modifier, on action, dynamic
    // variable, guide, entry, console command, define.
    let row = match ask {
        None => [1.0, 0.8, 0.9, 0.75, 0.6, 1.0, 0.7, 0.55, 0.55],
        Some(Ask::Action) => [1.0, 0.65, 0.88, 0.6, 0.45, 0.95, 0.6, 0.5, 0.5],
        Some(Ask::Check) => [0.6, 1.0, 0.55, 0.5, 0.65, 0.8, 0.55, 0.4, 0.4],
        Some(Ask::Modifier) => [0.82, 0.65, 1.1, 0.7, 0.5, 0.9, 0.6, 0.4, 0.55],
        Some(Ask::Hook) => [0.75, 0.65, 0.6, 1.2, 0.45, 0.95, 0.55, 0.4, 0.4],
        Some(Ask::Guide) => [0.82, 0.78, 0.75, 0.7, 0.55, 1.1, 0.7, 0.5, 0.55],
        Some(Ask::Console) => [0.7, 0.6, 0.6, 0.5, 0.5, 0.9, 0.8, 1.3, 0.5],
        Some(Ask::Define) => [0.7, 0.6, 0.7, 0.5, 0.5, 1.0, 0.6, 0.4, 1.2],
    };
    row[kind as usize]
}
