//! What the game's own effects do to a scope's facts. One that is not modelled makes unknown whatever
//! it could have changed.

use hoi4d_rules::{CommandKind, Kind, rules};
use hoi4d_syntax::Node;

use crate::families::{ARRAY, Class, EMPLOYER, EVENT_TARGET, VARIABLE};
use crate::triggers::keyword;
use crate::variables::{Arithmetic, Life};
use crate::world::REST;
use crate::{Entity, Evaluator, Name, Reason, Scopes, Truth, Value};

/// Effects that only show or name something.
pub(crate) fn is_cosmetic(name: &str) -> bool {
    name.ends_with("_tooltip")
        || name.ends_with("_layout_dirty")
        || name.contains("_entity")
        || ["_name", "_portrait", "_portraits", "_description", "_song", "sound_effect"]
            .iter()
            .any(|ending| name.ends_with(ending))
        || matches!(
            name,
            "goto_state"
                | "goto_province"
                | "print_variables"
                | "force_update_map_mode"
                | "add_ai_strategy"
        )
}

/// The followed families that an effect which is not modelled may change.
fn disturbs(name: &str) -> &'static [&'static str] {
    match name {
        "add_scaled_political_power" => &["political_power"],
        "hold_election"
        | "promote_character"
        | "add_country_leader_role"
        | "kill_country_leader"
        | "retire_country_leader"
        | "set_political_party" => &["popularity"],
        "remove_ideas_with_trait" | "remove_advisor_role" => &["has_idea", "is_hired_as_advisor"],
        "retire" | "set_nationality" | "generate_character" => &["has_character"],
        "inherit_technology" => &["has_tech"],
        "load_focus_tree" => &["has_completed_focus"],
        "activate_decision"
        | "activate_targeted_decision"
        | "remove_decision"
        | "remove_targeted_decision" => &["has_decision", "has_active_mission"],
        "become_exiled_in" | "end_exile" => &["is_government_in_exile"],
        "add_civil_war_target" | "remove_civil_war_target" => &["has_civil_war"],
        _ => &[],
    }
}

/// The number that an effect sets or adds to.
fn counter(name: &str) -> Option<&'static str> {
    Some(match name.trim_start_matches("add_").trim_start_matches("set_") {
        "political_power" => "political_power",
        "stability" => "stability",
        "war_support" => "war_support",
        "command_power" => "command_power",
        "army_experience" => "army_experience",
        "navy_experience" => "navy_experience",
        "air_experience" => "air_experience",
        "research_slot" | "research_slots" => "amount_research_slots",
        "manpower" => "manpower",
        _ => return None,
    })
}

impl Evaluator<'_> {
    pub(crate) fn change(&mut self, name: &str, node: Node<'_>, scopes: &Scopes) {
        let is_flag = name.ends_with("_flag");
        match name.split_once('_') {
            Some((verb @ ("set" | "clr" | "modify"), rest)) if is_flag => {
                let owner = if rest == "global_flag" { &Entity::Global } else { &scopes.this };
                self.change_flag(verb, owner, node, scopes);
            }
            _ if name.ends_with("_event") => self.fire(node, scopes),
            _ if is_cosmetic(name) => {}
            _ if self.change_country(name, node, scopes).is_some() => {}
            // Land and alliances bear on much that is not followed, such as factories and strength.
            _ if self.change_bonds(name, node, scopes).is_some() => self.doubt_the_rest(name),
            _ => self.pass_over(name, node, scopes),
        }
    }

    fn doubt_the_rest(&mut self, name: &str) {
        if !self.starting {
            self.world.doubt_from(Class::Other, &Reason::other(format!("`{name}` may change it")));
        }
    }

    fn pass_over(&mut self, name: &str, node: Node<'_>, scopes: &Scopes) {
        let reason = Reason::other(format!("`{name}` is not modelled"));
        let is_upheaval = name.starts_with("release")
            || matches!(
                name,
                "start_civil_war"
                    | "create_dynamic_country"
                    | "change_tag_from"
                    | "start_peace_conference"
            );
        let has_effects = node
            .descendants()
            .any(|it| rules().command(CommandKind::Effect, &keyword(it)).is_some());
        self.skip(
            name,
            match (is_upheaval, has_effects) {
                (true, true) => Class::Script,
                (true, false) => Class::Tracked,
                (false, _) => Class::Other,
            },
        );
        if name == "set_nationality" {
            let moved = node.text_of("character").map(|it| self.entity(&it, scopes));
            let moved = moved.unwrap_or_else(|| scopes.this.clone());
            if !self.starting || moved.name().is_some() {
                self.write(&moved, EMPLOYER, "", Value::Unknown(reason.clone()));
            }
        }
        if !self.starting {
            disturbs(name).iter().for_each(|family| self.world.doubt(family, REST, &reason));
        }
        // Such as `get_highest_scored_country = { var = x }`.
        let life = if name.ends_with("_temp") { Life::Temporary } else { Life::Lasting };
        for (key, family) in [("var", VARIABLE), ("array", ARRAY), ("scores", ARRAY)] {
            if let Some(Ok(slot)) = node.text_of(key).map(|text| self.slot(&text, scopes)) {
                self.put(&slot, life, family, Value::Unknown(reason.clone()));
            }
        }
    }

    /// The ids that an effect takes: its scalar, its list, or one field of its block.
    fn ids(&mut self, node: Node<'_>, field: &str, scopes: &Scopes) -> Vec<Result<Name, Reason>> {
        let words = node
            .resolved()
            .into_iter()
            .chain(node.items())
            .chain(node.all(field).filter_map(Node::resolved));
        words.map(|word| self.target_name(&word.text(), scopes)).collect()
    }

    fn hold(&mut self, family: &str, field: &str, held: bool, node: Node<'_>, scopes: &Scopes) {
        for id in self.ids(node, field, scopes) {
            match id {
                Ok(id) if family == "has_idea" => self.change_idea(&scopes.this, &id, held),
                Ok(id) => self.write(&scopes.this, family, &id, Truth::from(held).into()),
                Err(reason) => self.write(&scopes.this, family, REST, Value::Unknown(reason)),
            }
        }
    }

    /// The ideology that a field names. A country stands for its ruling party.
    fn party(&mut self, node: Node<'_>, field: &str, scopes: &Scopes) -> Option<Value> {
        Some(match self.ids(node, field, scopes).pop()?.map(Entity::named) {
            Ok(Entity::Character(ideology)) => Value::Word(ideology),
            Ok(country) => self.fact(&country, "has_government", ""),
            Err(reason) => Value::Unknown(reason),
        })
    }

    /// Effects on one scope's own facts. Gives nothing if `name` is not one.
    fn change_country(&mut self, name: &str, node: Node<'_>, scopes: &Scopes) -> Option<()> {
        let this = &scopes.this;
        let word = |field: &str| node.resolved().map(|it| it.text()).or(node.text_of(field));
        let word =
            |field: &str| word(field).map_or(Value::Unset, |text| Value::Word((&*text).into()));
        match name {
            "save_event_target_as" | "save_global_event_target_as" => {
                if !self.starting || name.contains("global") {
                    self.write(this, EVENT_TARGET, &word("").name(), this.clone().into());
                }
            }
            "clear_global_event_target" => {
                self.write(this, EVENT_TARGET, &word("").name(), Value::Unset)
            }
            "clear_global_event_targets" => self.world.doubt(
                EVENT_TARGET,
                REST,
                &Reason::other(format!("`{name}` is not modelled")),
            ),
            "add_ideas" | "activate_advisor" => self.hold("has_idea", "", true, node, scopes),
            "remove_ideas" | "deactivate_advisor" => self.hold("has_idea", "", false, node, scopes),
            "swap_ideas" => {
                self.hold("has_idea", "remove_idea", false, node, scopes);
                self.hold("has_idea", "add_idea", true, node, scopes);
                let days = self.field(node, "days", scopes);
                self.expire_after(days, this, "has_idea", &word("add_idea").name());
            }
            "add_timed_idea" => {
                self.hold("has_idea", "idea", true, node, scopes);
                let days = self.duration(node, scopes);
                self.expire_after(Some(days), this, "has_idea", &word("idea").name());
            }
            "modify_timed_idea" => {
                let days = Value::Unknown(Reason::other("`modify_timed_idea` is not modelled"));
                self.expire_after(Some(days), this, "has_idea", &word("idea").name());
            }
            "add_dynamic_modifier" | "remove_dynamic_modifier" => {
                let family = "has_dynamic_modifier";
                self.hold(family, "modifier", name.starts_with("add"), node, scopes);
                let days = self.field(node, "days", scopes);
                self.expire_after(days, this, family, &word("modifier").name());
            }
            "recruit_character" => {
                let id = word("").name();
                if self.starting {
                    self.world.close(&id);
                }
                self.write(&Entity::Character(id), EMPLOYER, "", this.clone().into());
                self.hold("has_character", "", true, node, scopes);
            }
            "retire_character" => self.hold("has_character", "", false, node, scopes),
            "activate_mission" | "remove_mission" => {
                self.hold("has_active_mission", "", name.starts_with("activate"), node, scopes);
            }
            "uncomplete_national_focus" => {
                self.hold("has_completed_focus", "focus", false, node, scopes)
            }
            "unlock_national_focus" | "complete_national_focus" => {
                self.hold("has_completed_focus", "focus", true, node, scopes);
                if name.starts_with("complete") {
                    let Some(focus) = self.find(Kind::FOCUS, &word("focus").name()) else {
                        self.skip(name, Class::Script);
                        return Some(());
                    };
                    let scopes = Scopes::of(this.clone());
                    focus
                        .node()
                        .all("completion_reward")
                        .for_each(|reward| self.run(reward, &scopes));
                }
            }
            "set_technology" => {
                for (id, level) in node.children().filter_map(|it| it.key().zip(it.number())) {
                    self.write(this, "has_tech", &id.text(), Truth::from(level > 0.0).into());
                }
            }
            "set_cosmetic_tag" => self.write(this, "has_cosmetic_tag", "", word("")),
            "drop_cosmetic_tag" => self.write(this, "has_cosmetic_tag", "", Value::Unset),
            "set_state_category" => self.write(this, "has_state_category", "", word("")),
            "set_demilitarized_zone" | "set_major" => {
                let family = if name == "set_major" { "is_major" } else { "is_demilitarized_zone" };
                let is_on = node.resolved()?.boolean().filter(|&on| on || name != "set_major")?;
                self.write(this, family, "", Truth::from(is_on).into());
            }
            "set_politics" => {
                if let Some(party) = self.party(node, "ruling_party", scopes) {
                    self.write(this, "has_government", "", party);
                }
                if let Some(allowed) = node.boolean_of("elections_allowed") {
                    self.write(this, "has_elections", "", Truth::from(allowed).into());
                }
            }
            "set_popularities" => {
                self.write(this, "popularity", REST, Value::Unset);
                for (party, entry) in node.children().filter_map(|it| Some((it.key()?, it))) {
                    let share =
                        Arithmetic::Divide.apply(&self.value_of(entry, scopes), &Value::whole(100));
                    self.write(this, "popularity", &party.text(), share);
                }
            }
            "add_popularity" => {
                let party = self.party(node, "ideology", scopes)?;
                let added = self.field(node, "popularity", scopes)?;
                let before = self.fact(this, "popularity", &party.name());
                let others = Reason::other("`add_popularity` moves the other parties");
                self.write(this, "popularity", REST, Value::Unknown(others));
                if let Value::Word(party) = party {
                    let share = fraction(Arithmetic::Add.apply(&before, &added));
                    self.write(this, "popularity", &party, share);
                }
            }
            _ => {
                let family = counter(name)?;
                let mut value = self.value_of(node, scopes);
                if !name.starts_with("set_") {
                    value = Arithmetic::Add.apply(&self.fact(this, family, ""), &value);
                }
                let is_fraction = matches!(family, "stability" | "war_support");
                self.write(this, family, "", if is_fraction { fraction(value) } else { value });
            }
        }
        Some(())
    }
}

fn fraction(value: Value) -> Value {
    Arithmetic::Min.apply(&Arithmetic::Max.apply(&value, &Value::Unset), &Value::YES)
}
