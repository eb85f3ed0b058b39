//! What the game's own effects do to land, and to the relations between countries.

use hoi4d_syntax::Node;

use crate::world::REST;
use crate::{Entity, Evaluator, Reason, Scopes, Value};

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
        "create_wargoal" => ("has_wargoal_against", true),
        "remove_wargoal" => ("has_wargoal_against", false),
        "white_peace" => ("has_war_with", false),
        "declare_war_on" => ("has_war_with", true),
        _ => return None,
    })
}

impl Evaluator<'_> {
    /// Gives nothing if `name` is not such an effect.
    pub(crate) fn change_bonds(
        &mut self,
        name: &str,
        node: Node<'_>,
        scopes: &Scopes,
    ) -> Option<()> {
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
                self.set_overlord(&other, &Entity::Nobody);
                self.write(&other, "faction_leader", "", Value::Unset);
                self.end_wars(&other);
            }
            "puppet" | "end_puppet" | "set_autonomy" => {
                let level = node.text_of("autonomy_state").or(node.text_of("autonomous_state"));
                let is_free = name == "end_puppet" || level.as_deref() == Some("autonomy_free");
                let subject = other(self)?;
                self.set_overlord(&subject, if is_free { &Entity::Nobody } else { this });
                if let Some(level) = level {
                    self.write(&subject, "has_autonomy_state", "", Value::Word(level.into()));
                }
                if !is_free && node.boolean_of("end_wars") != Some(false) {
                    self.end_wars(&subject);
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
                let (other, holds) = (other(self)?, node.boolean_of("active") != Some(false));
                match family {
                    "has_subject" => {
                        self.set_overlord(&other, if holds { this } else { &Entity::Nobody })
                    }
                    _ => self.link(this, family, &other, holds),
                }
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
            }
        }
        Some(())
    }

    /// A new subject joins its overlord's faction.
    fn set_overlord(&mut self, subject: &Entity, overlord: &Entity) {
        self.write(subject, "overlord", "", overlord.clone().into());
        let level = match overlord {
            Entity::Nobody => Value::Unset,
            _ => Value::Unknown(Reason::other("the game picks a new subject's autonomy level")),
        };
        self.write(subject, "has_autonomy_state", "", level);
        let leader = self.fact(overlord, "faction_leader", "");
        if leader != Value::Unset {
            self.write(subject, "faction_leader", "", leader);
        }
    }

    fn end_wars(&mut self, country: &Entity) {
        for (enemy, _) in self.members(country, "has_war_with") {
            // The enemies that are not known come last.
            self.write(country, "has_war_with", enemy.name().unwrap_or(REST), Value::Unset);
        }
    }

    pub(crate) fn transfer(&mut self, state: &Entity, country: &Entity) {
        for family in ["owner", "controller"] {
            self.write(state, family, "", country.clone().into());
        }
    }
}
