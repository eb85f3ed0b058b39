//! Random operations on any map, through the tools alone. The benchmarks run them on real mods.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};

/// Calls a tool, makes its commit, and gives the envelope.
pub(crate) type Call<'a> = &'a mut dyn FnMut(&str, Value) -> Value;

/// What no operation may change, and the errors, which none may add to.
pub(crate) struct Totals {
    amounts: BTreeMap<String, i64>,
    errors: u64,
}

pub(crate) struct Sequences<'a> {
    pub(crate) call: Call<'a>,
    pub(crate) random: Rng,
    /// How often each kind of operation was applied.
    pub(crate) applied: BTreeMap<String, usize>,
}

fn ids(list: &Value) -> Vec<u64> {
    list.as_array().into_iter().flatten().filter_map(Value::as_u64).collect()
}

impl Sequences<'_> {
    fn inspect(&mut self, arguments: Value) -> Value {
        let mut reply = (self.call)("map_inspect", arguments);
        assert_eq!(reply["status"], "ok", "{reply}");
        reply["data"].take()
    }

    fn look(&mut self, kind: &str, id: u64) -> Value {
        self.inspect(json!({format!("{kind}Ids"): [id], "lookupOnly": true, "references": 0}))
            [format!("{kind}s")][0]
            .take()
    }

    pub(crate) fn totals(&mut self) -> Totals {
        let whole = self.inspect(json!({"includeOverview": false}));
        let count = |name: &str| whole["summary"][name].as_u64().unwrap();
        let (mut amounts, mut listed) = (BTreeMap::<String, i64>::new(), 0);
        let mut add = |name: &str, amount: &Value| {
            *amounts.entry(name.into()).or_default() +=
                (amount.as_f64().unwrap_or(0.0) * 1e3).round() as i64
        };
        // Asking for every id up to the count also shows that there is no gap.
        for states in Vec::from_iter(1..=count("states")).chunks(6) {
            for state in self.inspect(json!({"stateIds": states, "lookupOnly": true}))["states"]
                .as_array()
                .unwrap()
            {
                add("manpower", &state["manpower"]);
                add("pixels", &state["pixelCount"]);
                add("factories", &state["stateBuildings"]["industrial_complex"]);
                state["resources"]
                    .as_object()
                    .into_iter()
                    .flatten()
                    .for_each(|(name, amount)| add(name, amount));
                state["victoryPoints"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .for_each(|it| add("victory points", &it["value"]));
                listed += ids(&state["provinces"]).len() as i64;
            }
        }
        amounts.insert("provinces outside states".into(), count("provinces") as i64 - listed);
        amounts.retain(|_, amount| *amount != 0);
        Totals { amounts, errors: whole["validation"]["errors"].as_u64().unwrap() }
    }

    /// Applies a few operations and checks the totals. Gives the number of transactions.
    pub(crate) fn run(&mut self, before: &Totals) -> usize {
        let mut done = Vec::new();
        for _ in 0..self.random.usize(2..6) {
            let Some(operation) = (0..20).find_map(|_| self.operation()) else { continue };
            let reply = (self.call)("map_rewrite", json!({"operations": [operation]}));
            let is_refusal = [
                "MAP_OPERATION_INVALID",
                "MAP_STATE_REGION_DISTRIBUTION_CONFLICT",
                "MAP_DATED_STATE_HISTORY_CONFLICT",
            ]
            .iter()
            .any(|code| reply["code"] == *code);
            assert!(reply["status"] == "ok" || is_refusal, "{operation} after {done:?}: {reply}");
            if reply["data"]["applied"] == true {
                *self.applied.entry(operation["kind"].as_str().unwrap().into()).or_default() += 1;
                done.push(operation.to_string());
            }
        }
        let after = self.totals();
        assert_eq!(after.amounts, before.amounts, "{done:?}");
        assert!(
            after.errors <= before.errors,
            "{done:?} added errors: {}",
            self.inspect(json!({"includeOverview": false}))
        );
        done.len()
    }

    fn operation(&mut self) -> Option<Value> {
        let summary = self.inspect(json!({"lookupOnly": true}))["summary"].take();
        let [id, any_province, any_region, any_state] =
            ["states", "provinces", "regions", "states"]
                .map(|name| self.random.u64(1..=summary[name].as_u64().unwrap()));
        let state = self.look("state", id);
        let mut held = ids(&state["provinces"]);
        self.random.shuffle(&mut held);
        let part = held.get(..self.random.usize(1..held.len().max(2)))?;
        let (other, province) =
            (self.random.choice(ids(&state["neighbours"])), self.look("province", held[0]));
        let beside = self.random.choice(
            ids(&province["neighbours"])
                .into_iter()
                .filter(|id| held.contains(id))
                .collect::<Vec<_>>(),
        );
        let (moves, copies) = ("move-to-target-region", "override");
        Some(match self.random.u32(..14) {
            0 => {
                json!({"kind": "split_state", "sourceStateId": id, "provinceIds": part, "displayName": "New \"Land\""})
            }
            1 => json!({"kind": "create_state", "provinceIds": part, "remapReferences": copies}),
            2 => {
                json!({"kind": "merge_states", "sourceStateIds": [id], "targetStateId": other?, "strategicRegion": moves, "remapReferences": copies})
            }
            3 => {
                json!({"kind": "move_state_provinces", "targetStateId": other?, "provinceIds": part, "strategicRegion": moves})
            }
            4 => {
                let (bounds, width) =
                    (&province["bounds"], province["bounds"]["width"].as_u64()?.div_ceil(2));
                let geometry = json!({"kind": "rectangle", "origin": {"x": bounds["x"], "y": bounds["y"]}, "width": width, "height": bounds["height"]});
                json!({"kind": "split_province", "sourceProvinceId": held[0], "geometry": geometry, "clip": true})
            }
            5 => {
                json!({"kind": "merge_provinces", "sourceProvinceIds": [held[0]], "targetProvinceId": beside?, "remapReferences": copies})
            }
            6 => {
                json!({"kind": "renumber_map_entity", "entity": "state", "fromId": id, "toId": any_state, "remapReferences": copies})
            }
            7 => {
                json!({"kind": "renumber_map_entity", "entity": "province", "fromId": held[0], "toId": any_province, "remapReferences": copies})
            }
            8 => {
                json!({"kind": "renumber_map_entity", "entity": "strategic-region", "fromId": state["regionIds"].get(0)?, "toId": any_region, "remapReferences": copies})
            }
            9 => {
                json!({"kind": "move_region_provinces", "provinceIds": held, "targetRegionId": any_region})
            }
            10 => {
                let owner = self.look("state", other?).get("owner")?.clone();
                json!({"kind": "update_state", "stateId": id, "changes": {"owner": owner, "cores": [owner], "stateBuildings": {"infrastructure": 2}}})
            }
            11 => json!({"kind": "add_railway", "provinces": [held[0], beside?]}),
            12 => json!({"kind": "rebuild_supply", "stateIds": [id, other?], "mode": "replace"}),
            _ => json!({"kind": "regenerate_map_positions", "stateIds": [id], "mode": "replace"}),
        })
    }
}
