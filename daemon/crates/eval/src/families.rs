//! The vocabulary of facts. A fact is an entity's family, such as `has_war_with`, and a member of
//! it, such as `GER`; a family with a single value has the one member `""`.
//!
//! A family is named after the trigger that reads it, so a trigger that is not modelled still has
//! a fact that settles it.

pub(crate) const VARIABLE: &str = "variable";
pub(crate) const ARRAY: &str = "array";
pub(crate) const FLAG: &str = "flag";
/// The day on which each flag was set, counted from the scenario's first day.
pub(crate) const FLAG_DAY: &str = "flag_day";
/// The `owner` of a character. It is apart from a state's, so that doubt about one spares the other.
pub(crate) const EMPLOYER: &str = "employer";
pub(crate) const EVENT_TARGET: &str = "event_target";

/// From the least disturbed by effects to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Class {
    /// Fixed for a whole game.
    Setting,
    /// Changed only by script that names it.
    Script,
    /// Followed through history and effects, so a start knows what is absent.
    Tracked,
    /// Known only when declared, and only until an effect that is not modelled.
    Other,
}

pub(crate) fn class(family: &str) -> Class {
    match family {
        "date"
        | "has_start_date"
        | "has_dlc"
        | "has_game_rule"
        | "is_ai"
        | "is_debug"
        | "is_historical_focus_on"
        | "is_ironman"
        | "is_tutorial"
        | "difficulty"
        | "state"
        | "possible_country"
        | "original_tag"
        | "region"
        | "is_on_continent"
        | "impassable" => Class::Setting,
        VARIABLE | ARRAY | FLAG | FLAG_DAY | EVENT_TARGET => Class::Script,
        "has_government"
        | "popularity"
        | "has_elections"
        | "capital"
        | "overlord"
        | "has_subject"
        | "has_autonomy_state"
        | "faction_leader"
        | "faction_member"
        | "has_war_with"
        | "has_wargoal_against"
        | "is_justifying_wargoal_against"
        | "has_guaranteed"
        | "is_guaranteed_by"
        | "has_non_aggression_pact_with"
        | "has_military_access_to"
        | "gives_military_access_to"
        | "has_civil_war"
        | "has_capitulated"
        | "is_government_in_exile"
        | "owner"
        | "controller"
        | "owns_state"
        | "controls_state"
        | "is_core_of"
        | "core_state"
        | "is_claimed_by"
        | "claim"
        | "has_state_category"
        | "is_demilitarized_zone"
        | "has_idea"
        | "law"
        | "has_dynamic_modifier"
        | "has_completed_focus"
        | "has_tech"
        | "has_cosmetic_tag"
        | "has_character"
        | "has_active_mission"
        | "has_decision"
        | EMPLOYER
        | "is_hired_as_advisor"
        | "is_dynamic_country" => Class::Tracked,
        _ if is_quantity(family) => Class::Tracked,
        _ => Class::Other,
    }
}

/// The family that a trigger, a game variable or a scenario's key means.
pub(crate) fn canonical(name: &str) -> &str {
    match name {
        "has_political_power" => "political_power",
        "has_stability" => "stability",
        "has_war_support" => "war_support",
        "has_manpower" => "manpower",
        "has_army_experience" => "army_experience",
        "has_navy_experience" => "navy_experience",
        "has_air_experience" => "air_experience",
        "government" | "ruling_party" | "current_party_ideology_group" => "has_government",
        "party_popularity" => "popularity",
        "capital_scope" => "capital",
        "is_owned_by" => "owner",
        "is_controlled_by" => "controller",
        "is_subject_of" => "overlord",
        "var" | "variables" => VARIABLE,
        "arrays" => ARRAY,
        "flags" | "has_country_flag" | "has_state_flag" | "has_character_flag" | "country_flag"
        | "state_flag" => FLAG,
        "ideas" | "idea" => "has_idea",
        "owned_states" | "owned_state" => "owns_state",
        "controlled_states" | "controlled_state" => "controls_state",
        "core_states" => "core_state",
        "enemies" | "enemy_country" => "has_war_with",
        "subjects" | "subject_country" | "subject_countries" => "has_subject",
        "guaranteed_country" => "has_guaranteed",
        "neighbors" | "neighbor_country" => "is_neighbor_of",
        "character" => "has_character",
        "countries" => "country",
        "states" => "state",
        other => other,
    }
}

/// Whether the family holds one id, as opposed to a set of them.
pub(crate) fn is_single(family: &str) -> bool {
    matches!(
        family,
        "has_government"
            | "has_cosmetic_tag"
            | "has_autonomy_state"
            | "has_state_category"
            | "original_tag"
            | EMPLOYER
            | "capital"
            | "owner"
            | "controller"
            | "overlord"
            | "faction_leader"
    )
}

/// Whether a followed family holds a number.
pub(crate) fn is_quantity(family: &str) -> bool {
    matches!(
        family,
        "political_power"
            | "command_power"
            | "army_experience"
            | "navy_experience"
            | "air_experience"
            | "stability"
            | "war_support"
            | "amount_research_slots"
            | "surrender_progress"
    )
}

/// Whether the family belongs to the world, whatever scope asks.
pub(crate) fn is_global(family: &str) -> bool {
    match family {
        "is_ai" | "original_tag" | "region" | "is_on_continent" | "impassable" => false,
        "country" | "threat" | "has_any_custom_difficulty_setting" | EVENT_TARGET => true,
        _ => class(family) == Class::Setting,
    }
}

/// The same relation seen from its other end.
pub(crate) fn inverse(family: &str) -> Option<&'static str> {
    Some(match family {
        "owner" => "owns_state",
        "owns_state" => "owner",
        "controller" => "controls_state",
        "controls_state" => "controller",
        "overlord" => "has_subject",
        "has_subject" => "overlord",
        "faction_leader" => "faction_member",
        "faction_member" => "faction_leader",
        "is_core_of" => "core_state",
        "core_state" => "is_core_of",
        "is_claimed_by" => "claim",
        "claim" => "is_claimed_by",
        "has_guaranteed" => "is_guaranteed_by",
        "is_guaranteed_by" => "has_guaranteed",
        "has_military_access_to" => "gives_military_access_to",
        "gives_military_access_to" => "has_military_access_to",
        "has_war_with" => "has_war_with",
        "has_non_aggression_pact_with" => "has_non_aggression_pact_with",
        "is_neighbor_of" => "is_neighbor_of",
        _ => return None,
    })
}

/// The families that a scenario may declare outright, though they follow from this one.
pub(crate) fn dependants(family: &str) -> &'static [&'static str] {
    match family {
        "has_war_with" => &["has_war"],
        "overlord" | "has_subject" => &["is_subject", "is_ally_with", "num_subjects"],
        "faction_leader" | "faction_member" => {
            &["is_in_faction", "is_faction_leader", "is_in_faction_with", "is_ally_with"]
        }
        "owner" | "owns_state" | "controller" | "controls_state" => {
            &["exists", "is_owned_and_controlled_by", "num_of_controlled_states"]
        }
        "capital" => &["is_capital"],
        _ => &[],
    }
}
