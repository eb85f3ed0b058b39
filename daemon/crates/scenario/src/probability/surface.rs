//! The places in a definition where the game weighs candidates.

use hoi4d_eval::{Located, keyword};
use hoi4d_index::{Definition, Snapshot};
use hoi4d_rules::Kind;
use hoi4d_syntax::Node;
use hoi4d_tool::ToolError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::decisions::gates::{decisions_in, is_mission};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Adapter {
    EventOptionAiChance,
    EventMeanTimeToHappen,
    NationalFocusAiWillDo,
    DecisionAiWillDo,
    MissionAiWillDo,
    TechnologyAiWillDo,
    DoctrineAiWillDo,
    DirectRandom,
    RandomList,
    RandomEvents,
    AiStrategyFactor,
    MtthVariable,
    CustomWeightedPool,
}

impl Adapter {
    /// Whether its weights only order the candidates, and give no odds.
    pub(crate) fn is_score(self) -> bool {
        use Adapter::*;
        matches!(
            self,
            DecisionAiWillDo
                | MissionAiWillDo
                | TechnologyAiWillDo
                | DoctrineAiWillDo
                | AiStrategyFactor
                | MtthVariable
        )
    }
}

#[derive(Clone)]
pub(crate) struct Surface<'a> {
    pub(crate) adapter: Adapter,
    pub(crate) id: String,
    /// The definition that holds it.
    pub(crate) owner: Located<'a>,
    /// The block itself: an event, a tree, a `random_list`.
    pub(crate) anchor: Located<'a>,
    /// The candidates, where they are definitions. A focus's are those that are always shown.
    pub(crate) members: Vec<Member<'a>>,
}

#[derive(Clone)]
pub(crate) struct Member<'a> {
    pub(crate) id: String,
    pub(crate) block: Located<'a>,
}

impl<'a> Member<'a> {
    pub(crate) fn of(definition: Definition<'a>) -> Result<Member<'a>, ToolError> {
        Ok(Member { id: definition.id().into(), block: Located::of(definition)? })
    }

    fn adapter(&self, kind: Kind) -> Adapter {
        let node = self.block.node();
        let is_in_doctrines = || {
            node.all("folder").filter_map(|it| it.text_of("name")).any(|it| it.contains("doctrine"))
        };
        match kind {
            Kind::DECISION if is_mission(node) => Adapter::MissionAiWillDo,
            Kind::DECISION => Adapter::DecisionAiWillDo,
            Kind::TECHNOLOGY if node.boolean_of("doctrine") != Some(true) && !is_in_doctrines() => {
                Adapter::TechnologyAiWillDo
            }
            Kind::MTTH_VARIABLE => Adapter::MtthVariable,
            _ if kind.name() == "ai_strategy" => Adapter::AiStrategyFactor,
            _ => Adapter::DoctrineAiWillDo,
        }
    }
}

pub(crate) fn surfaces_of<'a>(
    snapshot: &'a Snapshot,
    definition: Definition<'a>,
) -> Result<Vec<Surface<'a>>, ToolError> {
    let own = Member::of(definition)?;
    let node = own.block.node();
    let surface = |adapter, anchor: Node<'_>, members| Surface {
        adapter,
        id: own.id.clone(),
        owner: own.block.clone(),
        anchor: own.block.at(anchor),
        members,
    };
    let scored = |definitions: Vec<Definition<'a>>| {
        let one = |it: Definition<'a>| {
            Member::of(it).map(|member| surface(member.adapter(it.kind()), node, vec![member]))
        };
        Ok::<_, ToolError>(Surface::pooled(
            definitions.into_iter().map(one).collect::<Result<_, _>>()?,
            &own.id,
        ))
    };
    let mut surfaces = match definition.kind().name() {
        "event" => {
            let is_timed = node.get("mean_time_to_happen").is_some();
            let options = node.all("option").count();
            let mut both = Vec::new();
            both.extend(
                (options > 0).then(|| surface(Adapter::EventOptionAiChance, node, Vec::new())),
            );
            if is_timed
                || node.get("trigger").is_some()
                    && node.boolean_of("is_triggered_only") != Some(true)
            {
                let anchor = node.get("mean_time_to_happen").unwrap_or(node);
                both.insert(
                    if is_timed && options < 2 { 0 } else { both.len() },
                    surface(Adapter::EventMeanTimeToHappen, anchor, vec![own.clone()]),
                );
            }
            both
        }
        "focus_tree" => return Ok(vec![surface(Adapter::NationalFocusAiWillDo, node, Vec::new())]),
        "focus" => vec![surface(Adapter::NationalFocusAiWillDo, node, vec![own.clone()])],
        "decision_category" => return scored(decisions_in(snapshot, &own.id)),
        "technology_folder" => {
            let users =
                snapshot.usages(definition.kind(), &own.id).into_iter().filter_map(|it| it.owner());
            return scored(users.filter(|it| it.kind() == Kind::TECHNOLOGY).collect());
        }
        "on_action" | "scripted_effect" => Vec::new(),
        _ => scored(vec![definition])?,
    };
    let lists = node.descendants().filter(|it| it.is_block()).filter_map(|inner| {
        let adapter = match &*keyword(inner) {
            "random_list" => Adapter::RandomList,
            "random" => Adapter::DirectRandom,
            "random_events" => Adapter::RandomEvents,
            _ => return None,
        };
        Some(surface(adapter, inner, Vec::new()))
    });
    surfaces.extend(lists);
    // An event with one option has no choice to speak of.
    if node.all("option").count() < 2 {
        surfaces.sort_by_key(|it| it.adapter == Adapter::EventOptionAiChance);
    }
    Ok(surfaces)
}

impl<'a> Surface<'a> {
    /// Joins the surfaces of a file or a category that are ranked against each other.
    pub(crate) fn pooled(surfaces: Vec<Surface<'a>>, id: &str) -> Vec<Surface<'a>> {
        let has_tree = surfaces.iter().any(|it| it.anchor.node().key_is("focus_tree"));
        let (mut pools, mut others): (Vec<Surface<'a>>, Vec<_>) = Default::default();
        for surface in surfaces {
            let is_focus =
                surface.adapter == Adapter::NationalFocusAiWillDo && !surface.members.is_empty();
            match pools.iter_mut().find(|it| it.adapter == surface.adapter) {
                _ if is_focus && has_tree => {}
                _ if !is_focus && !surface.adapter.is_score() => others.push(surface),
                Some(pool) => {
                    pool.id = id.into();
                    pool.members.extend(surface.members);
                }
                None => pools.push(surface),
            }
        }
        pools.into_iter().chain(others).collect()
    }

    /// Itself, if the adapter fits it.
    pub(crate) fn only(self, adapter: Adapter) -> Option<Surface<'a>> {
        use Adapter::*;
        let is_alike = matches!(
            (self.adapter, adapter),
            (TechnologyAiWillDo, DoctrineAiWillDo) | (RandomEvents, RandomList)
        );
        (self.adapter == adapter || is_alike).then_some(self)
    }

    /// Replaces the candidates with those that `ids` name, and gives the ids that name nothing.
    /// A block's own entries, such as options, always stay whole.
    pub(crate) fn narrow(
        &mut self,
        snapshot: &'a Snapshot,
        ids: &[String],
    ) -> Result<Vec<String>, ToolError> {
        let kinds: &[&str] = match self.adapter {
            Adapter::NationalFocusAiWillDo => &["focus"],
            Adapter::DecisionAiWillDo | Adapter::MissionAiWillDo => &["decision"],
            Adapter::TechnologyAiWillDo | Adapter::DoctrineAiWillDo => {
                &["technology", "grand_doctrine", "subdoctrine"]
            }
            Adapter::EventMeanTimeToHappen => &["event"],
            Adapter::AiStrategyFactor => &["ai_strategy"],
            _ => return Ok(Vec::new()),
        };
        let (mut members, mut absent) = (Vec::new(), Vec::new());
        for id in ids {
            let in_file = self
                .owner
                .file
                .definitions()
                .find(|it| it.id() == id && kinds.contains(&it.kind().name()));
            match in_file.or_else(|| {
                kinds.iter().find_map(|kind| snapshot.definition(Kind::named(kind)?, id))
            }) {
                Some(_) if members.iter().any(|it: &Member<'_>| it.id == *id) => {}
                Some(definition) => members.push(Member::of(definition)?),
                None => absent.push(id.clone()),
            }
        }
        self.members = members;
        Ok(absent)
    }
}
