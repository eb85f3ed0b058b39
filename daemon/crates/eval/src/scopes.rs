//! What `THIS`, `ROOT`, `FROM` and `PREV` are, and the words that lead to another scope.

use std::sync::{Arc, LazyLock};

use hoi4d_rules::{Kind, is_tag};

use crate::families::{EMPLOYER, EVENT_TARGET, canonical};
use crate::value::is_state;
use crate::{Entity, Evaluator, Reason, Truth, Value};

#[derive(Clone, Debug)]
pub struct Scopes {
    pub this: Entity,
    pub root: Entity,
    /// `FROM`, then `FROM.FROM`.
    pub from: [Entity; 2],
    previous: Option<Arc<Previous>>,
}

#[derive(Debug)]
struct Previous(Entity, Option<Arc<Previous>>);

impl Scopes {
    /// The start of a script that runs for `root`.
    pub fn of(root: Entity) -> Scopes {
        static UNKNOWN: LazyLock<[Entity; 2]> =
            LazyLock::new(|| ["FROM", "FROM.FROM"].map(|key| Entity::Unknown(Reason::fact(key))));
        Scopes { this: root.clone(), root, from: UNKNOWN.clone(), previous: None }
    }

    /// Inside `entity = { }`.
    pub fn enter(&self, entity: Entity) -> Scopes {
        let previous = Some(Arc::new(Previous(self.this.clone(), self.previous.clone())));
        Scopes { this: entity, root: self.root.clone(), from: self.from.clone(), previous }
    }

    pub fn with_from(&self, from: Entity) -> Scopes {
        Scopes { from: [from, self.from[0].clone()], ..self.clone() }
    }

    pub(crate) fn with_this(&self, this: Entity) -> Scopes {
        Scopes { this, ..self.clone() }
    }

    fn back(&self, steps: usize) -> Entity {
        let mut chain = std::iter::successors(self.previous.as_deref(), |link| link.1.as_deref());
        chain
            .nth(steps)
            .map_or_else(|| Entity::Unknown(Reason::fact("PREV")), |link| link.0.clone())
    }
}

/// Where a chain such as `FROM.FROM.owner` has got to.
pub(crate) struct Cursor {
    pub(crate) entity: Entity,
    /// Whether it has left `THIS`, after which a name is no longer a temporary variable.
    pub(crate) moved: bool,
    froms: usize,
    prevs: usize,
}

impl Cursor {
    pub(crate) fn at(entity: Entity, moved: bool) -> Cursor {
        Cursor { entity, moved, froms: 0, prevs: 0 }
    }
}

impl Evaluator<'_> {
    /// The scope that a word such as `GER`, `FROM.owner`, `event_target:x` or `var:x` leads to.
    pub fn entity(&mut self, text: &str, scopes: &Scopes) -> Entity {
        match text {
            _ if is_state(text) => Entity::named(text),
            _ if is_tag(text) && !self.temporaries.contains_key(text) => self.country(text, scopes),
            _ => self.value(text, scopes).entity(),
        }
    }

    /// The scope that a block's key leads to. Nothing for a bare word that names none, which may be
    /// a command that is not known, or a character of a game that is not in view.
    pub(crate) fn scope_of(&mut self, key: &str, scopes: &Scopes) -> Option<Entity> {
        let entity = self.entity(key, scopes);
        let mut is_bare = || !key.contains([':', '.', '^', '@']) && self.slot(key, scopes).is_ok();
        (entity != Entity::Nobody || !is_bare()).then_some(entity)
    }

    /// Moves on by one word, if it is a scope's.
    pub(crate) fn advance(&mut self, cursor: &mut Cursor, word: &str, scopes: &Scopes) -> bool {
        let is = |keyword: &str| word.eq_ignore_ascii_case(keyword);
        let links =
            ["owner", "controller", "overlord", "faction_leader", "capital", "capital_scope"];
        cursor.entity = if is("this") || is("id") || is("tag") {
            cursor.entity.clone()
        } else if is("root") {
            scopes.root.clone()
        } else if is("from") {
            cursor.froms += 1;
            let deep = || Entity::Unknown(Reason::other("`FROM.FROM.FROM` is not modelled"));
            scopes.from.get(cursor.froms - 1).cloned().unwrap_or_else(deep)
        } else if is("prev") {
            cursor.prevs += 1;
            scopes.back(cursor.prevs - 1)
        } else if is("global") {
            Entity::Global
        } else if is_tag(word) {
            self.country(word, scopes)
        } else if let Some(link) = links.into_iter().find(|link| is(link)) {
            match (&cursor.entity, link) {
                (Entity::Country(_), "owner") => cursor.entity.clone(),
                (entity @ Entity::Character(_), "owner") => {
                    self.fact(entity, EMPLOYER, "").entity()
                }
                (entity, _) => self.fact(entity, canonical(link), "").entity(),
            }
        } else if is_state(word) {
            Entity::named(word)
        } else {
            return false;
        };
        cursor.moved = true;
        true
    }

    pub(crate) fn event_target(&mut self, name: &str) -> Entity {
        let target = self.stated(&Entity::Global, EVENT_TARGET, name);
        // A start knows the global targets. An ordinary one comes from whatever fired the script.
        let is_passed_on = || {
            let saves = self.snapshot.resolve(Kind::EVENT_TARGET, name).active;
            saves.iter().any(|save| {
                let text = save.file.line_text(save.span().start).unwrap_or_default();
                !text.to_ascii_lowercase().contains("global_event_target")
            })
        };
        match target {
            Some(target) if target != Value::Unset || self.starting => target.entity(),
            Some(_) if !self.world.is_start || !is_passed_on() => Entity::Nobody,
            Some(_) if self.world.lists("global", EVENT_TARGET, name) => Entity::Nobody,
            _ => Entity::Unknown(self.missing(&Entity::Global, EVENT_TARGET, name)),
        }
    }

    /// The country of a tag, or the one that an alias points at now.
    pub(crate) fn country(&mut self, tag: &str, scopes: &Scopes) -> Entity {
        // An actor is itself, even if it is an alias that points at no country.
        let is_actor = self.scopes.root.name() == Some(tag);
        let Some(alias) = self.find(Kind::COUNTRY_TAG_ALIAS, tag).filter(|_| !is_actor) else {
            return Entity::Country(tag.into());
        };
        let alias = alias.node();
        let trace = self.trace.take();
        let found = self.step(tag, |this| {
            if let Some(variable) = alias.text_of("variable") {
                return this.entity(&variable, scopes);
            }
            if let Some(target) =
                alias.text_of("global_event_target").or(alias.text_of("event_target"))
            {
                return this.event_target(&target);
            }
            let candidates = match alias.text_of("original_tag") {
                Some(original) => vec![(Entity::named(&*original), Truth::Yes)],
                None => this.targets(alias, scopes).unwrap_or_else(|| this.countries()),
            };
            let mut fitting = Vec::new();
            for (candidate, listed) in candidates {
                let inside = Scopes::of(candidate.clone());
                let settings = ["targets", "score", "country_score", "fallback", "target_array"];
                let triggers =
                    alias.children().filter(|it| !settings.iter().any(|key| it.key_is(key)));
                match listed.and(this.all(triggers, &inside)) {
                    Truth::Yes => fitting.push(candidate),
                    Truth::No => {}
                    Truth::Unknown(reason) => return Entity::Unknown(reason),
                }
            }
            match &fitting[..] {
                [] => alias.text_of("fallback").map_or(Entity::Nobody, |tag| Entity::named(&*tag)),
                [only] => only.clone(),
                _ => Entity::Unknown(Reason::other(format!(
                    "several countries fit the alias `{tag}`"
                ))),
            }
        });
        self.trace = trace;
        found.unwrap_or_else(Entity::Unknown)
    }
}
