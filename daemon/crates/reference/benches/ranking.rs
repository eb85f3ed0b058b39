//! Scores and times `reference_search` on real documentation and a set of questions.
//!
//! `HOI4D_CORPUS` names a folder that holds `reference/game`, `reference/wiki` and the mod
//! `kaiserreich`. `HOI4D_QUESTIONS` names the questions; `docs/references.md` gives their format.
//! Only totals are printed, so that the questions at odd positions stay unseen.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use hoi4d_layers::Roots;
use hoi4d_tool::{Catalog, Context};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
struct Question {
    question: String,
    /// Empty if nothing should match.
    accept: Vec<Accepted>,
}

#[derive(Deserialize)]
struct Accepted {
    file_contains: String,
    line_regex_or_text: String,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = |name| std::env::var_os(name).map(PathBuf::from);
    let (Some(corpus), Some(questions)) = (path("HOI4D_CORPUS"), path("HOI4D_QUESTIONS")) else {
        println!("Set HOI4D_CORPUS and HOI4D_QUESTIONS to score the reference search.");
        return Ok(());
    };
    let questions: Vec<Question> = serde_json::from_slice(&std::fs::read(questions)?)?;
    let snapshot = hoi4d_testkit::load(&Roots {
        game_root: Some(corpus.join("reference/game")),
        wiki_root: Some(corpus.join("reference/wiki")),
        ..Roots::of_mod(corpus.join("kaiserreich"))
    });
    let catalog = Catalog::new([hoi4d_reference::feature()]);
    let call = |tool, arguments| {
        let start = Instant::now();
        let reply =
            catalog.find(tool)?.prepare(arguments)?.run(&Context::new(&snapshot, &catalog, &()))?;
        Ok::<_, hoi4d_tool::ToolError>((start.elapsed(), reply.data))
    };
    println!("first search: {:.1?}", call("reference_search", json!({"query": "annex"}))?.0);
    for (half, first) in [("even", 0), ("odd", 1)] {
        let mut ranks = Vec::new();
        for question in questions.iter().skip(first).step_by(2) {
            let (_, data) =
                call("reference_search", json!({"query": question.question, "limit": 10}))?;
            ranks.push(reciprocal_rank(question, data["results"].as_array().ok_or("no results")?));
        }
        let mean = ranks.iter().sum::<f64>() / ranks.len() as f64;
        let firsts = ranks.iter().filter(|&&rank| rank == 1.0).count();
        println!("{half} positions: MRR@10 {mean:.3}, first for {firsts} of {}", ranks.len());
    }
    let calls = [
        ("reference_search", json!({}), "query"),
        ("reference_context", json!({"surface": "event"}), "question"),
    ];
    for (tool, mut arguments, field) in calls {
        let (mut times, mut sizes): (Vec<Duration>, Vec<usize>) = Default::default();
        for question in &questions {
            arguments[field] = question.question.as_str().into();
            let (time, data) = call(tool, arguments.clone())?;
            times.push(time);
            sizes.push(data.to_string().len());
        }
        let ((time, slowest), (size, largest)) = (median_and_most(times), median_and_most(sizes));
        println!(
            "{tool}: median {time:.2?}, most {slowest:.2?}; median {size} bytes, most {largest}"
        );
    }
    Ok(())
}

fn reciprocal_rank(question: &Question, results: &[Value]) -> f64 {
    if question.accept.is_empty() {
        return f64::from(results.is_empty());
    }
    let rank = results.iter().position(|hit| question.accept.iter().any(|it| accepts(it, hit)));
    rank.map_or(0.0, |rank| 1.0 / (rank + 1) as f64)
}

/// A command counts from any page, and a guide's heading only on the page that is named.
fn accepts(accepted: &Accepted, hit: &Value) -> bool {
    let text = |field: &str| hit[field].as_str().unwrap_or_default();
    let pattern = accepted.line_regex_or_text.replace('\\', "");
    let name = pattern.split_once(' ').map_or("", |(_, name)| name);
    let name = name.trim_end_matches("( <a |$)").trim_end_matches(['$', '|', ' ']);
    let page = accepted.file_contains.trim_end_matches(".md").trim_end_matches("_documentation");
    let on_page = text("title").to_lowercase().trim_end_matches('s')
        == page.replace('_', " ").trim_end_matches('s');
    let is_command = matches!(text("kind"), "effect" | "trigger" | "modifier" | "on_action");
    text("heading").eq_ignore_ascii_case(name) && (is_command || on_page)
}

fn median_and_most<T: Ord + Copy>(mut values: Vec<T>) -> (T, T) {
    values.sort_unstable();
    (values[values.len() / 2], values[values.len() - 1])
}
