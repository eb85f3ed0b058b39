//! What happens later: flags and ideas that end, and events that are fired.

use hoi4d_rules::Kind;
use hoi4d_syntax::{Node, Operator};

use crate::families::Class;
use crate::variables::Arithmetic;
use crate::{Entity, Evaluator, Key, Name, Reason, Scopes, Truth, Value};

/// Something that happens once enough days have passed.
#[derive(Clone)]
pub(crate) struct Timer {
    day: Value,
    doubt: Option<Reason>,
    action: Action,
}

#[derive(Clone)]
enum Action {
    Expire(Key),
    Fire(Name, Scopes),
}

impl Evaluator<'_> {
    /// Has a fact, such as a flag, end after some days or, given none, never.
    pub(crate) fn expire_after(
        &mut self,
        days: Option<Value>,
        owner: &Entity,
        family: &str,
        member: &str,
    ) {
        let doubt = &self.doubt;
        self.timers.retain_mut(|timer| {
            let is_same = matches!(&timer.action, Action::Expire(key)
                if key.member == member && key.family == family && key.entity == *owner);
            if is_same {
                timer.doubt.clone_from(doubt);
            }
            !is_same || doubt.is_some()
        });
        self.spend(self.timers.len());
        if let Some(days) = days {
            self.schedule(&days, Action::Expire(Key::new(owner, family, member)));
        }
    }

    fn schedule(&mut self, days: &Value, action: Action) {
        self.allot(size_of::<Timer>());
        let day = Arithmetic::Add.apply(&Value::whole(self.days_passed as usize), days);
        self.timers.push(Timer { day, doubt: self.doubt.clone(), action });
    }

    /// An event is not played out: once it is due, whatever it could write becomes unknown.
    pub(crate) fn fire(&mut self, call: Node<'_>, scopes: &Scopes) {
        if self.starting {
            return;
        }
        let id = call.resolved().map(|id| id.text()).or(call.text_of("id")).unwrap_or_default();
        let inside = Scopes::of(scopes.this.clone()).with_from(scopes.root.clone());
        let has_delay = call.children().any(|it| !it.key_is("id") && it.number() != Some(0.0));
        if has_delay && self.firing.is_empty() {
            let days = self.duration(call, scopes);
            self.schedule(&days, Action::Fire((&*id).into(), inside));
        } else if !has_delay || self.days_passed > 0 {
            self.unsettle(&id, &inside);
        }
    }

    /// The `days`, `months` and `years` of a block together, in days.
    pub(crate) fn duration(&mut self, block: Node<'_>, scopes: &Scopes) -> Value {
        [("days", 1), ("months", 30), ("years", 365)].into_iter().fold(
            Value::Unset,
            |total, (key, days)| {
                let part = self.field(block, key, scopes).unwrap_or(Value::Unset);
                Arithmetic::Add
                    .apply(&total, &Arithmetic::Multiply.apply(&part, &Value::whole(days)))
            },
        )
    }

    /// Runs an event under doubt, and then each that it may lead to, once for each recipient.
    fn unsettle(&mut self, id: &str, scopes: &Scopes) {
        let is_first = self.firing.is_empty();
        self.spend(self.firing.len());
        if !self.firing.iter().any(|it| it.0 == id && it.1.root == scopes.root) {
            self.firing.push((id.into(), scopes.clone()));
        }
        if !is_first {
            return;
        }
        let temporaries = std::mem::take(&mut self.temporaries);
        self.explore(&format!("event {id}"), |this| {
            for next in 0.. {
                let Some((id, scopes)) = this.firing.get(next).cloned() else { break };
                this.run_event(&id, &scopes);
            }
        });
        (self.temporaries, self.firing) = (temporaries, Vec::new());
    }

    fn run_event(&mut self, id: &str, scopes: &Scopes) {
        let Some(event) = self.find(Kind::EVENT, id) else {
            return self.skip(&format!("event {id}"), Class::Script);
        };
        let reason = Reason::other(format!("the event `{id}` may change it"));
        self.clear_temporaries();
        for part in ["immediate", "option", "after"].map(|key| event.node().all(key)) {
            self.perhaps(Some(&reason), |this| part.for_each(|it| this.run(it, scopes)));
        }
    }

    /// Moves the date on. Timed flags and ideas end, and events come due; nothing else happens.
    pub fn advance_days(&mut self, days: u32) {
        self.days_passed += i64::from(days);
        if let Some(today) = self.stated(&Entity::Global, "date", "") {
            let later = Arithmetic::Add.apply(&today, &Value::whole(days as usize));
            self.world.set("global", "date", "", later);
        }
        let now = Value::whole(self.days_passed as usize);
        for timer in std::mem::take(&mut self.timers) {
            let is_due = timer.day.compare(Operator::LessOrEqual, &now);
            if is_due == Truth::No {
                self.timers.push(timer);
                continue;
            }
            self.perhaps(is_due.reason().or(timer.doubt.as_ref()), |this| match &timer.action {
                Action::Expire(key) if key.family == "has_idea" => {
                    this.change_idea(&key.entity, &key.member, false)
                }
                Action::Expire(key) => {
                    this.write(&key.entity, &key.family, &key.member, Value::Unset)
                }
                Action::Fire(id, scopes) => this.unsettle(id, scopes),
            });
        }
    }
}
