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
        let asked = json!({format!("{kind}Ids"): [id], "lookupOnly": true, "references": 0});
        (self.call)("map_inspect", asked)["data"][format!("{kind}s")][0].take()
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
            let states = self.count("states");
            let id = self.random.u64(1..=states);
            let operations = self.operations(id);
            let Some(operation) = self.random.choice(operations) else { continue };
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

    fn count(&mut self, what: &str) -> u64 {
        self.inspect(json!({"lookupOnly": true}))["summary"][what].as_u64().unwrap()
    }

    /// One of each kind that fits a state.
    pub(crate) fn operations(&mut self, id: u64) -> Vec<Value> {
        let [any_province, any_region, any_state] = ["provinces", "regions", "states"]
            .map(|what| self.count(what))
            .map(|count| (count > 0).then(|| self.random.u64(1..=count)));
        let state = self.look("state", id);
        let mut held = ids(&state["provinces"]);
        self.random.shuffle(&mut held);
        let Some(part) = held.get(..self.random.usize(1..held.len().max(2))) else {
            return Vec::new();
        };
        let (other, province) =
            (self.random.choice(ids(&state["neighbours"])), self.look("province", held[0]));
        let beside = ids(&province["neighbours"]).into_iter().filter(|id| held.contains(id));
        let beside = self.random.choice(beside.collect::<Vec<_>>());
        let owner = other.and_then(|other| self.look("state", other).get("owner").cloned());
        let (bounds, colour) = (&province["bounds"], [(); 3].map(|()| self.random.u8(1..)));
        let half = bounds["width"].as_u64().map(|width| {
            json!({"kind": "rectangle", "origin": {"x": bounds["x"], "y": bounds["y"]}, "width": width.div_ceil(2), "height": bounds["height"]})
        });
        let (moves, copies) = ("move-to-target-region", "override");
        let renumber = |entity, from: Value, to| json!({"kind": "renumber_map_entity", "entity": entity, "fromId": from, "toId": to, "remapReferences": copies});
        let all = [
            json!({"kind": "split_state", "sourceStateId": id, "provinceIds": part, "displayName": "New \"Land\""}),
            json!({"kind": "create_state", "provinceIds": part, "remapReferences": copies}),
            json!({"kind": "merge_states", "sourceStateIds": [id], "targetStateId": other, "strategicRegion": moves, "remapReferences": copies}),
            json!({"kind": "move_state_provinces", "targetStateId": other, "provinceIds": part, "strategicRegion": moves}),
            json!({"kind": "split_province", "sourceProvinceId": held[0], "geometry": half, "clip": true}),
            json!({"kind": "merge_provinces", "sourceProvinceIds": [held[0]], "targetProvinceId": beside, "remapReferences": copies}),
            json!({"kind": "update_province_definition", "provinceId": half.and(Some(held[0])), "changes": {"color": colour}}),
            renumber("state", id.into(), any_state),
            renumber("province", held[0].into(), any_province),
            renumber("strategic-region", state["regionIds"][0].clone(), any_region),
            json!({"kind": "move_region_provinces", "provinceIds": held, "targetRegionId": any_region}),
            json!({"kind": "update_state", "stateId": id, "changes": {"manpower": state["manpower"], "stateBuildings": {"infrastructure": 2}}}),
            json!({"kind": "update_state", "stateId": id, "changes": {"owner": owner, "cores": [owner]}}),
            json!({"kind": "add_railway", "provinces": [held[0], beside]}),
            json!({"kind": "rebuild_supply", "stateIds": [id, other], "mode": "replace"}),
            json!({"kind": "regenerate_map_positions", "stateIds": [other.and(Some(id))], "mode": "replace"}),
        ];
        all.into_iter().filter(|it| !it.to_string().contains("null")).collect()
    }
}
