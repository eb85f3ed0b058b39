//! What the game's own effects do to the facts. One that is not modelled makes unknown whatever
//! it could have changed.

use hoi4d_rules::{CommandKind, Kind, rules};
use hoi4d_syntax::Node;

use crate::families::{Class, EVENT_TARGET, VARIABLE};
use crate::triggers::keyword;
use crate::variables::{Arithmetic, Life};
use crate::world::REST;
use crate::{Entity, Evaluator, Name, Reason, Scopes, Truth, Value};

/// Effects that only show or name something.
fn is_cosmetic(name: &str) -> bool {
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

/// The relation that an effect makes or ends between the current scope and its argument.
fn relation(name: &str) -> Option<(&'static str, bool)> {
    Some(match name {
        "add_core_of" => ("is_core_of", true),
        "remove_core_of" => ("is_core_of", false),
        "add_state_core" => ("core_state", true),
        "remove_state_core" => ("core_state", false),
        "add_claim_by" => ("is_claimed_by", true),
        "remove_claim_by" => ("is_claimed_by", false),
        "add_state_claim" => ("claim", true),
        "remove_state_claim" => ("claim", false),
        "give_guarantee" => ("has_guaranteed", true),
        "give_military_access" => ("gives_military_access_to", true),
        "set_state_owner" => ("owns_state", true),
        "set_state_controller" => ("controls_state", true),
        "puppet" => ("has_subject", true),
        "end_puppet" => ("has_subject", false),
        "create_wargoal" => ("has_wargoal_against", true),
        "remove_wargoal" => ("has_wargoal_against", false),
        "white_peace" => ("has_war_with", false),
        "declare_war_on" => ("has_war_with", true),
        _ => return None,
    })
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
        if !self.starting {
            disturbs(name).iter().for_each(|family| self.world.doubt(family, REST, &reason));
        }
        // Such as `get_highest_scored_country = { var = x }`.
        let life = if name.ends_with("_temp") { Life::Temporary } else { Life::Lasting };
        for (key, family) in [("var", VARIABLE), ("array", "array"), ("scores", "array")] {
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

    /// Effects on one scope's own facts. Gives nothing if `name` is not one.
    fn change_country(&mut self, name: &str, node: Node<'_>, scopes: &Scopes) -> Option<()> {
        let this = &scopes.this;
        let word = |field: &str| node.resolved().map(|it| it.text()).or(node.text_of(field));
        let word =
            |field: &str| word(field).map_or(Value::Unset, |text| Value::Word((&*text).into()));
        match name {
            "save_event_target_as" | "save_global_event_target_as" => {
                if !self.starting || name.contains("global") {
                    self.write(this, EVENT_TARGET, &word("").to_string(), this.clone().into());
                }
            }
            "clear_global_event_target" => {
                self.write(this, EVENT_TARGET, &word("").to_string(), Value::Unset)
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
            }
            "add_timed_idea" => {
                self.hold("has_idea", "idea", true, node, scopes);
                let days = self.duration(node, scopes);
                self.expire_after(Some(days), this, "has_idea", &word("idea").to_string());
            }
            "modify_timed_idea" => {
                let days = Value::Unknown(Reason::other("`modify_timed_idea` is not modelled"));
                self.expire_after(Some(days), this, "has_idea", &word("idea").to_string());
            }
            "add_dynamic_modifier" | "remove_dynamic_modifier" => {
                self.hold(
                    "has_dynamic_modifier",
                    "modifier",
                    name.starts_with("add"),
                    node,
                    scopes,
                );
            }
            "recruit_character" => {
                if self.starting {
                    self.world.close(&word("").to_string());
                }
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
                    let Some(focus) = self.find(Kind::FOCUS, &word("focus").to_string()) else {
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
                if let Some(party) = self.ids(node, "ruling_party", scopes).pop() {
                    let party =
                        party.map_or_else(Value::Unknown, |party| match Entity::named(&*party) {
                            country @ Entity::Country(_) => {
                                self.fact(&country, "has_government", "")
                            }
                            _ => Value::Word(party),
                        });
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
                let party = self.ids(node, "ideology", scopes).pop()?.unwrap_or_default();
                let added = self.field(node, "popularity", scopes)?;
                let share =
                    fraction(Arithmetic::Add.apply(&self.fact(this, "popularity", &party), &added));
                let others = Reason::other("`add_popularity` moves the other parties");
                self.write(this, "popularity", REST, Value::Unknown(others));
                self.write(this, "popularity", &party, share);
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

    /// Effects on land and on relations between countries. Gives nothing if `name` is not one.
    fn change_bonds(&mut self, name: &str, node: Node<'_>, scopes: &Scopes) -> Option<()> {
        let this = &scopes.this;
        let fields = ["target", "country", "state", "tag", "enemy"];
        let argument = node
            .resolved()
            .map(|it| it.text())
            .or_else(|| fields.iter().find_map(|it| node.text_of(it)));
        let other = |it: &mut Self| Some(it.entity(argument.as_ref()?, scopes));
        match name {
            "create_faction" | "create_faction_from_template" => {
                self.write(this, "faction_leader", "", this.clone().into())
            }
            "leave_faction" => self.write(this, "faction_leader", "", Value::Unset),
            "dismantle_faction" | "set_faction_leader" => {
                let leader =
                    if name.starts_with("set") { this.clone().into() } else { Value::Unset };
                for (member, belongs) in self.faction(this) {
                    self.perhaps(belongs.reason(), |it| {
                        it.write(&member, "faction_leader", "", leader.clone())
                    });
                }
            }
            "add_to_faction" | "remove_from_faction" => {
                let leader = if name.starts_with("add") {
                    self.fact(this, "faction_leader", "")
                } else {
                    Value::Unset
                };
                let other = other(self)?;
                self.write(&other, "faction_leader", "", leader);
            }
            "set_capital" | "set_state_owner_to" | "set_state_controller_to" => {
                let family = name
                    .trim_start_matches("set_")
                    .trim_start_matches("state_")
                    .trim_end_matches("_to");
                let other = other(self)?;
                self.write(this, family, "", other.into());
            }
            "transfer_state" => other(self).map(|state| self.transfer(&state, this))?,
            "transfer_state_to" => other(self).map(|country| self.transfer(this, &country))?,
            "annex_country" => {
                let other = other(self)?;
                for (state, owned) in self.members(&other, "owns_state") {
                    self.perhaps(owned.reason(), |it| it.transfer(&state, this));
                }
                self.write(&other, "overlord", "", Value::Unset);
                self.write(&other, "faction_leader", "", Value::Unset);
                for (enemy, _) in self.members(&other, "has_war_with") {
                    self.link(&other, "has_war_with", &enemy, false);
                }
            }
            "set_autonomy" => {
                let level = node.text_of("autonomy_state").or(node.text_of("autonomous_state"))?;
                let (subject, is_free) = (other(self)?, level == "autonomy_free");
                let overlord = if is_free { Value::Unset } else { this.clone().into() };
                self.write(&subject, "overlord", "", overlord);
                self.write(&subject, "has_autonomy_state", "", Value::Word((&*level).into()));
                if !is_free {
                    self.follow_overlord(&subject, this);
                }
            }
            "diplomatic_relation" => {
                let family = match &*node.text_of("relation")? {
                    "guarantee" => "has_guaranteed",
                    "non_aggression_pact" => "has_non_aggression_pact_with",
                    "military_access" => "has_military_access_to",
                    "puppet" => "has_subject",
                    _ => return None,
                };
                let other = other(self)?;
                self.link(this, family, &other, node.boolean_of("active") != Some(false));
            }
            "add_to_war" => {
                let enemy = other(self)?;
                self.link(this, "has_war_with", &enemy, true);
            }
            _ => {
                let ((family, holds), other) = (relation(name)?, other(self)?);
                if family == "has_war_with" && !self.starting {
                    self.world.doubt(
                        family,
                        REST,
                        &Reason::other(format!("allies may follow `{name}`")),
                    );
                }
                self.link(this, family, &other, holds);
                if name == "puppet" {
                    let level = Value::Unknown(Reason::other("`puppet` picks an autonomy level"));
                    self.write(&other, "has_autonomy_state", "", level);
                    self.follow_overlord(&other, this);
                }
            }
        }
        Some(())
    }

    /// A new subject joins its overlord's faction.
    fn follow_overlord(&mut self, subject: &Entity, overlord: &Entity) {
        let leader = self.fact(overlord, "faction_leader", "");
        if leader != Value::Unset {
            self.write(subject, "faction_leader", "", leader);
        }
    }

    pub(crate) fn transfer(&mut self, state: &Entity, country: &Entity) {
        for family in ["owner", "controller"] {
            self.write(state, family, "", country.clone().into());
        }
    }

    /// Whether a block of history changes nothing that is followed. A mod's loops over every pair
    /// of countries are mostly of this kind.
    pub(crate) fn is_idle(&self, block: Node<'_>) -> bool {
        block.children().all(|node| {
            let name = keyword(node);
            match &*name {
                "if" | "else" | "else_if" | "hidden_effect" => self.is_idle(node),
                _ if name.starts_with("every_") => self.is_idle(node),
                _ => name == "limit" || name.ends_with("_opinion_modifier") || is_cosmetic(&name),
            }
        })
    }
}

fn fraction(value: Value) -> Value {
    Arithmetic::Min.apply(&Arithmetic::Max.apply(&value, &Value::Unset), &Value::YES)
}
