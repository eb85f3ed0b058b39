//! Measures how much of a mod the evaluator settles: `coverage MOD [GAME]`.
//!
//! It weighs every `ai_chance` and `ai_will_do` at the start, and then asks for the odds of each
//! event that has several options and a condition on any, for the tag that starts its file's name.

use std::collections::BTreeMap;

use hoi4d_eval::{Evaluator, Scenario};
use hoi4d_layers::Roots;
use hoi4d_rules::Kind;
use hoi4d_syntax::Node;
use hoi4d_tool::{Catalog, Context};
use serde_json::json;

fn main() -> Result<(), hoi4d_tool::ToolError> {
    let mut folders = std::env::args_os().skip(1).map(std::path::PathBuf::from);
    let mod_root = folders.next().expect("usage: coverage MOD [GAME]");
    let snapshot =
        hoi4d_testkit::load(&Roots { game_root: folders.next(), ..Roots::of_mod(mod_root) });
    let catalog = Catalog::new([hoi4d_scenario::feature()]);
    let context = Context::new(&snapshot, &catalog, &());
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    let mut count = |what: &str| *counts.entry(what.into()).or_default() += 1;
    for file in
        snapshot.mod_files().filter(|it| it.class().is_some() && it.path().has_extension("txt"))
    {
        let tag =
            file.path().name().get(..3).filter(|tag| snapshot.is_defined(Kind::COUNTRY_TAG, tag));
        let (scenario, script) = (Scenario::at_start(&snapshot, tag)?, file.script()?);
        let fresh = Evaluator::new(&snapshot, &scenario)?;
        for block in script
            .root()
            .descendants()
            .filter(|it| it.key_is("ai_chance") || it.key_is("ai_will_do"))
        {
            let mut evaluator = fresh.clone();
            let weight = evaluator.weigh(block, &fresh.scopes()).interval;
            count(match (evaluator.check(), weight.exact()) {
                (Err(_), _) => "weights: failed",
                (_, Some(_)) => "weights: a number",
                _ if weight.high.is_finite() && weight.low.is_finite() => "weights: bounded",
                _ => "weights: with an open bound",
            });
        }
        for event in file.definitions().filter(|it| it.kind() == Kind::EVENT) {
            let options: Vec<_> =
                script.node_at(event.span()).into_iter().flat_map(|it| it.all("option")).collect();
            let is_conditional = |it: &Node<'_>| {
                it.get("trigger").is_some()
                    || it.all("ai_chance").any(|it| it.get("modifier").is_some())
            };
            if options.len() < 2 || !options.iter().any(is_conditional) {
                continue;
            }
            let source = json!({"identifier": event.id(), "path": file.path()});
            let call = catalog
                .find("probability_inspect")?
                .prepare(json!({"source": source, "scenario": scenario}))?;
            let ranking = call.run(&context)?.data["rankings"][0].take();
            let odds = ranking["candidates"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|it| it["probability"].as_f64());
            let outcome = match (ranking["exact"] == true, odds.sum::<f64>() > 0.0) {
                (true, true) => "exact",
                (true, false) => "no option is visible",
                (false, _) => "bounded",
            };
            count(&format!(
                "events in {} file: {outcome}",
                if tag.is_some() { "a country's" } else { "a shared" }
            ));
            if tag.is_some() && outcome == "bounded" {
                eprintln!("{} {} {}", event.id(), ranking["missingFacts"], ranking["unresolved"]);
            }
        }
    }
    counts.iter().for_each(|(what, count)| println!("{count:7} {what}"));
    Ok(())
}
