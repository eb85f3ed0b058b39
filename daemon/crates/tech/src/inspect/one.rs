//! The modes about one technology: explain and trace.

use hashbrown::HashSet;
use hoi4d_tool::{Page, ToolError};
use serde_json::{Value, json};

use super::Inquiry;
use crate::grants;
use crate::tree::{Relation, Tree};

/// Of grants and of bonuses, unless the caller gives a limit.
const SHOWN_GRANTS: usize = 8;

/// A technology's own fields and links. Those that are empty are left out.
pub(super) fn facts(tree: &Tree<'_>, index: usize) -> hoi4d_tool::Object {
    let tech = &tree.techs[index];
    let ids = |indices: &mut dyn Iterator<Item = usize>| {
        json!(
            indices.map(|other| tree.techs[other].id()).collect::<std::collections::BTreeSet<_>>()
        )
    };
    let place = |(name, position): &(String, Option<hoi4d_scene::Point>)| {
        position.map_or(json!({"id": name}), |at| json!({"id": name, "x": at.x, "y": at.y}))
    };
    let fields = [
        ("year", json!(tech.year)),
        ("cost", json!(tech.cost)),
        ("doctrine", json!(tech.is_doctrine.then_some(true))),
        ("hasAllowBranch", json!(tech.is_conditional.then_some(true))),
        ("folders", tech.places.iter().map(place).collect()),
        ("categories", json!(tech.categories)),
        ("needsAnyOf", ids(&mut tree.before(index, Relation::Path))),
        ("needsAllOf", ids(&mut tree.before(index, Relation::Dependency))),
        ("subTechnologyOf", ids(&mut tree.before(index, Relation::SubTechnology))),
        ("offeredBy", ids(&mut tree.before(index, Relation::Offers))),
        ("leadsTo", ids(&mut tree.after(index, Relation::Path))),
        ("neededBy", ids(&mut tree.after(index, Relation::Dependency))),
        ("subTechnologies", ids(&mut tree.after(index, Relation::SubTechnology))),
        ("offers", ids(&mut tree.after(index, Relation::Offers))),
        (
            "exclusiveWith",
            ids(&mut tree
                .after(index, Relation::Exclusive)
                .chain(tree.before(index, Relation::Exclusive))),
        ),
        (
            "unlocks",
            tech.unlocks.iter().map(|(kind, id)| json!({"kind": kind, "id": id})).collect(),
        ),
        (
            "undefinedLinks",
            tree.dangling
                .iter()
                .filter(|link| link.0 == index)
                .map(|(_, relation, id)| json!({"relation": relation, "id": id}))
                .collect(),
        ),
    ];
    let is_said = |value: &Value| !value.is_null() && *value != json!([]);
    fields
        .into_iter()
        .filter(|(_, value)| is_said(value))
        .map(|(name, value)| (name.into(), value))
        .collect()
}

impl Inquiry<'_> {
    pub(super) fn explain(&self) -> Result<Value, ToolError> {
        let index = self.subject()?;
        let (tech, mut data) = (&self.tree.techs[index], self.brief(index));
        facts(&self.tree, index).into_iter().for_each(|(name, value)| data[name] = value);
        let (bonuses, given): (Vec<_>, _) = grants::of(self.context.snapshot, [tech].into_iter())?
            .into_iter()
            .partition(|granted| granted.is_bonus());
        for (name, all) in [("grantedBy", given), ("bonuses", bonuses)] {
            let page =
                Page::of(all, self.arguments.offset, self.arguments.limit.unwrap_or(SHOWN_GRANTS));
            page.map(|granted| Ok::<_, ToolError>(granted.show(self.context)))?
                .put(&mut data, name);
        }
        Ok(data)
    }

    pub(super) fn trace(&self) -> Result<Value, ToolError> {
        let (tree, start) = (&self.tree, self.subject()?);
        let mut reached = tree.around(
            start,
            self.arguments.direction,
            self.arguments.max_depth.unwrap_or(usize::MAX),
        );
        if self.arguments.include_sub_technologies == Some(false) {
            reached.retain(|&index| {
                index == start || tree.before(index, Relation::SubTechnology).next().is_none()
            });
        }
        let members: HashSet<_> = reached.iter().copied().collect();
        let show = |index| {
            let (mut shown, links) = (self.brief(index), facts(tree, index));
            let is_member = |id: &&Value| {
                id.as_str()
                    .and_then(|id| tree.find(id))
                    .is_some_and(|other| members.contains(&other))
            };
            for name in
                ["needsAnyOf", "needsAllOf", "subTechnologyOf", "offeredBy", "exclusiveWith"]
            {
                links.get(name).inspect(|&ids| shown[name] = ids.clone());
            }
            let onward = links
                .get("leadsTo")
                .and_then(Value::as_array)
                .filter(|ids| index == start || !ids.iter().all(|id| is_member(&id)));
            onward.inspect(|&ids| shown["leadsTo"] = json!(ids));
            shown
        };
        let mut data = json!({});
        self.list(&mut data, "technologies", reached.clone(), show);
        Ok(data)
    }
}
