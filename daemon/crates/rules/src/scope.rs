//! Scope types, and what `THIS`, `ROOT`, `FROM` and `PREV` are at a place in a script.

use serde::{Deserialize, Serialize};

macro_rules! scopes {
    ($($(#[$doc:meta])* $variant:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Scope { $($(#[$doc])* $variant,)* }

        impl Scope {
            /// In the order of their discriminants.
            pub const ALL: &[Scope] = &[$(Scope::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Scope::$variant => $name,)* }
            }
        }
    };
}

scopes! {
    Unknown "unknown",
    /// Whatever scope calls the scripted effect or trigger.
    Caller "caller",
    Country "country",
    State "state",
    Character "character",
    Combatant "combatant",
    Ace "ace",
    Division "division",
    StrategicRegion "strategic_region",
    Operation "operation",
    IndustrialOrg "industrial_org",
    PurchaseContract "purchase_contract",
    RaidInstance "raid_instance",
    SpecialProject "special_project",
    Faction "faction",
}

impl Scope {
    pub fn named(name: &str) -> Option<Scope> {
        Scope::ALL.iter().copied().find(|scope| scope.name() == name)
    }

    pub fn is_known(self) -> bool {
        !matches!(self, Scope::Unknown | Scope::Caller)
    }
}

/// The scopes in which a command works.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ScopeSet(u16);

impl ScopeSet {
    pub const ANY: ScopeSet = ScopeSet(u16::MAX);

    pub fn of(scope: Scope) -> ScopeSet {
        ScopeSet(1 << scope as u16)
    }

    pub fn union(self, other: ScopeSet) -> ScopeSet {
        ScopeSet(self.0 | other.0)
    }

    pub fn intersection(self, other: ScopeSet) -> ScopeSet {
        ScopeSet(self.0 & other.0)
    }

    /// False only when the scope is known and is not among these.
    pub fn allows(self, scope: Scope) -> bool {
        !scope.is_known() || self.0 & ScopeSet::of(scope).0 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Scope> {
        Scope::ALL.iter().copied().filter(move |&scope| scope.is_known() && self.allows(scope))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scopes {
    pub this: Scope,
    pub root: Scope,
    pub from: Scope,
    /// `PREV`, then `PREV.PREV`, and so on. Earlier ones are unknown.
    pub previous: [Scope; 5],
}

impl Scopes {
    /// The start of a script that runs in `scope`.
    pub fn start(scope: Scope) -> Scopes {
        let root = if scope == Scope::Caller { Scope::Unknown } else { scope };
        Scopes { this: scope, root, from: Scope::Unknown, previous: [Scope::Unknown; 5] }
    }

    pub fn enter(self, scope: Scope) -> Scopes {
        let [a, b, c, d, _] = self.previous;
        Scopes { this: scope, previous: [self.this, a, b, c, d], ..self }
    }
}
