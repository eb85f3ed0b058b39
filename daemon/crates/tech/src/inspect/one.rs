//! The modes about one technology: explain and trace.

use std::collections::BTreeSet;

use hashbrown::HashSet;
use hoi4d_tool::ToolError;
use serde_json::{Value, json};

use super::Inquiry;
use crate::grants;
use crate::tech::Relation;
use crate::tree::Tree;

/// Of grants and of bonuses, unless the caller gives a limit.
const SHOWN_GRANTS: usize = 8;

/// A technology's own fields and links. Those that are empty are left out.
pub(super) fn facts(tree: &Tree<'_>, index: usize) -> hoi4d_tool::Object {
    let tech = &tree.techs[index];
    let ids = |indices: &mut dyn Iterator<Item = usize>| {
        json!(indices.map(|other| tree.techs[other].id()).collect::<BTreeSet<_>>())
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
        ("exclusiveWith", ids(&mut tree.rivals(index))),
        (
            "unlocks",
            tech.unlocks.iter().map(|(kind, id)| json!({"kind": kind, "id": id})).collect(),
        ),
        (
            "undefinedLinks",
            tech.dangling.iter().map(|(it, id)| json!({"relation": it, "id": id})).collect(),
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
            let paging = self.arguments.paging.or(SHOWN_GRANTS);
            paging.put(&mut data, name, all, |granted| granted.show(self.context));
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
            for name in
                ["needsAnyOf", "needsAllOf", "subTechnologyOf", "offeredBy", "exclusiveWith"]
            {
                links.get(name).inspect(|&ids| shown[name] = ids.clone());
            }
            if index == start || tree.after(index, Relation::Path).any(|it| !members.contains(&it))
            {
                links.get("leadsTo").inspect(|&ids| shown["leadsTo"] = ids.clone());
            }
            shown
        };
        let mut data = json!({});
        self.paging.put(&mut data, "technologies", reached, show);
        Ok(data)
    }
}
