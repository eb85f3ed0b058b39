//! The map's tools on the example game's island, with files of each test's own laid over it.
//!
//! The island's provinces are 1 2 3 in a row, with 5 6 4 below. States 1, 2 and 3 hold 1 2, 3 4 and
//! 5 6, and the mod has state 3.

mod provinces;
mod random;
mod reading;
mod rows;
mod saving;
mod states;

use hoi4d_index::Snapshot;
use hoi4d_layers::GamePath;
use hoi4d_tool::{Reply, ToolError};
use serde_json::{Value, json};

const FENS: &str = "history/states/3-Fens.txt";
const RICH: &str = "//- history/states/3-Fens.txt
state = {
\tid = 3
\tname = \"STATE_3\"
\tmanpower = 1001 # census
\tstate_category = rural
\tresources = { steel = 5 }
\thistory = {
\t\towner = FEN
\t\tadd_core_of = FEN
\t\tvictory_points = { 5 3 }
\t\tvictory_points = { 6 2 }
\t\tbuildings = {
\t\t\tinfrastructure = 2
\t\t\tindustrial_complex = 3
\t\t\t6 = { naval_base = 1 }
\t\t}
\t\t1939.1.1 = {
\t\t\towner = VAL
\t\t\tbuildings = { industrial_complex = 8 6 = { bunker = 2 } }
\t\t\tif = {
\t\t\t\tlimit = { has_dlc = \"x\" }
\t\t\t\tadd_claim_by = ORS
\t\t\t}
\t\t}
\t}
\tprovinces = { 5 6 }
}
//- common/resources/steel.txt
resources = { steel = { } }
//- common/buildings/forts.txt
buildings = { bunker = { max_level = 10 } naval_base = { max_level = 10 only_costal = yes } }
//- common/scripted_effects/uses.txt
uses = {
\ttransfer_state = 3
\tadd_political_power = 3
\t3 = { add_manpower = 3 }
\tset_capital = { state = 3 }
\tif = { limit = { NOT = { owns_state = 3 } owns_any_state_of = { 2 3 } } set_province_controller = 3 }
}
";
const USES: &str = "common/scripted_effects/uses.txt";

fn with(mut operation: Value, field: &str, value: Value) -> Value {
    operation[field] = value;
    operation
}

struct Island(Snapshot);

impl Island {
    fn new(fixture: &str) -> Island {
        let mut island = Island(hoi4d_testkit::example());
        hoi4d_testkit::files(fixture)
            .into_iter()
            .for_each(|(path, content)| island.put(&path, content));
        island
    }

    fn put(&mut self, path: &str, content: impl Into<Vec<u8>>) {
        self.0 = self.0.with([(GamePath::parse(path).unwrap(), Some(content.into().into()))]);
    }

    fn bytes(&self, path: &str) -> Vec<u8> {
        self.0.file(path).unwrap_or_else(|| panic!("no {path}")).read().unwrap().into()
    }

    fn text(&self, path: &str) -> String {
        String::from_utf8(self.bytes(path)).unwrap().replace('\t', "  ")
    }

    fn call(&self, tool: &str, arguments: Value) -> Result<Reply, ToolError> {
        hoi4d_testkit::call(crate::feature(), &self.0, tool, arguments)
    }

    fn look(&self, kind: &str, id: u32) -> Value {
        let reply =
            self.call("map_inspect", json!({format!("{kind}Ids"): [id], "lookupOnly": true}));
        reply.unwrap().data[format!("{kind}s")][0].take()
    }

    /// The code of each finding of the map, with its count.
    fn findings(&self) -> Value {
        self.call("map_inspect", json!({"includeOverview": false})).unwrap().data["validation"]["counts"].take()
    }

    /// Commits operations, and gives the codes of the reply's diagnostics.
    fn apply(&mut self, operations: Value) -> Vec<&'static str> {
        let reply = self.call("map_rewrite", json!({"operations": operations})).unwrap();
        let codes = reply.diagnostics.iter().map(|it| it.code).collect();
        self.0 = hoi4d_testkit::committed(&self.0, reply);
        codes
    }

    /// The code of a call that fails, or of the first error that blocks it.
    fn refusal(&self, operation: Value) -> String {
        match self.call("map_rewrite", json!({"operations": [operation]})) {
            Ok(reply) => reply.data["newErrors"][0]["code"].as_str().unwrap_or("accepted").into(),
            Err(error) => error.code.into(),
        }
    }
}

#[test]
fn random_operations_keep_the_totals_and_add_no_error() {
    let start = Island::new("//- events/a.txt\nadd_namespace = a\ncountry_event = { id = a.1 hidden = yes is_triggered_only = yes immediate = { transfer_state = 3 2 = { add_manpower = 3 } set_province_controller = 6 } }\n").0;
    let mut kinds = std::collections::BTreeMap::new();
    for seed in 0..12 {
        let mut island = Island(start.clone());
        let mut call = |tool: &str, arguments| match island.call(tool, arguments) {
            Ok(reply) => {
                let envelope =
                    json!({"status": reply.status, "code": reply.code, "data": reply.data});
                if reply.commit.is_some() {
                    island.0 = hoi4d_testkit::committed(&island.0, reply);
                }
                envelope
            }
            Err(error) => json!({"status": "error", "code": error.code, "message": error.message}),
        };
        let mut sequences = random::Sequences {
            call: &mut call,
            random: fastrand::Rng::with_seed(seed),
            applied: kinds,
        };
        let before = sequences.totals();
        sequences.run(&before);
        kinds = sequences.applied;
    }
    assert!(kinds.len() >= 8, "{kinds:?}");
}
