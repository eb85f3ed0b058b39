//! The modes that survey many technologies.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashSet;
use hoi4d_check::{Checker, is_unresolved, show_in_files};
use hoi4d_index::Definition;
use hoi4d_rules::Kind;
use hoi4d_tool::{Finding, Page, ToolError, kinds_meant_by, symbol_not_found};
use serde_json::{Value, json};

use super::Inquiry;
use crate::folder::Folder;
use crate::grants::{self, Granted};
use crate::lints;
use crate::tree::{FOLDERS, Relation};

const WORST: usize = 10;
const FEW: usize = 4;

impl<'a> Inquiry<'a> {
    fn is_filtered(&self) -> bool {
        let filter = &self.arguments.filter;
        filter.technology_id.is_some() || filter.folder_id.is_some() || filter.category_id.is_some()
    }

    /// Worst first, and how many more only an absent game could settle.
    fn findings(&self, selected: &[usize]) -> Result<(Vec<Finding>, usize), ToolError> {
        let (snapshot, checker) = (self.context.snapshot, Checker::of(self.context));
        let mut findings: Vec<_> = lints::doubtful(&self.tree).collect();
        for file in FOLDERS
            .into_iter()
            .flat_map(|folder| snapshot.files_under(folder))
            .filter(|file| file.is_in_mod())
        {
            findings.extend(checker.file(snapshot, file)?);
        }
        let holds = |finding: &Finding, found: Definition<'_>| {
            found.span().contains(finding.span.start) && *found.file.path() == finding.path
        };
        findings.retain(|finding| {
            !self.is_filtered()
                || selected.iter().any(|&index| holds(finding, self.tree.techs[index].found))
        });
        let all = findings.len();
        findings.retain(|finding| !is_unresolved(finding));
        findings.sort_by(|a, b| (a.severity, &a.path, a.span).cmp(&(b.severity, &b.path, b.span)));
        let unresolved = all - findings.len();
        Ok((findings, unresolved))
    }

    pub(super) fn scan(&self) -> Result<Value, ToolError> {
        let (tree, selected) = (&self.tree, self.tree.select(&self.arguments.filter)?);
        let techs = || selected.iter().map(|&index| &tree.techs[index]);
        let (mut kinds, mut links) = (BTreeMap::<_, usize>::new(), BTreeMap::<_, usize>::new());
        techs().for_each(|tech| *kinds.entry(tech.found.kind().name()).or_default() += 1);
        techs()
            .flat_map(|tech| &tech.outgoing)
            .for_each(|&link| *links.entry(tree.links[link].relation).or_default() += 1);
        let (findings, _) = self.findings(&selected)?;
        let mut data = json!({
            "summary": {
                "technologies": kinds.get("technology").copied().unwrap_or(0),
                "kinds": kinds,
                "inMod": techs().filter(|tech| tech.found.file.is_in_mod()).count(),
                "doctrines": techs().filter(|tech| tech.is_doctrine).count(),
                "folders": techs().flat_map(|tech| &tech.places).map(|(name, _)| name).collect::<HashSet<_>>().len(),
                "categories": techs().flat_map(|tech| &tech.categories).collect::<HashSet<_>>().len(),
                "links": links,
                "unlocks": techs().map(|tech| tech.unlocks.len()).sum::<usize>(),
            },
            "findings": show_in_files(self.context.snapshot, &findings.iter().take(WORST).collect::<Vec<_>>())?,
            "findingsTotal": findings.len(),
        });
        if self.is_filtered() {
            self.list(&mut data, "technologies", selected, |index| self.brief(index));
        }
        Ok(data)
    }

    pub(super) fn lint(&self) -> Result<Value, ToolError> {
        let (findings, unresolved) = self.findings(&self.tree.select(&self.arguments.filter)?)?;
        let codes = &self.arguments.codes;
        let is_wanted = |finding: &&Finding| {
            codes.is_empty()
                || codes
                    .iter()
                    .any(|code| code == finding.code() || json!(finding.severity) == *code)
        };
        let findings: Vec<_> = findings.iter().filter(is_wanted).collect();
        let mut counts: BTreeMap<_, usize> = BTreeMap::new();
        findings.iter().for_each(|finding| *counts.entry(finding.code()).or_default() += 1);
        let mut data = json!({"counts": counts, "unresolvedCount": unresolved});
        let Page { items, total, next } = self.page(findings);
        Page { items: show_in_files(self.context.snapshot, &items)?, total, next }
            .put(&mut data, "findings");
        Ok(data)
    }

    pub(super) fn folders(&self) -> Result<Value, ToolError> {
        let tree = &self.tree;
        let show = |name: &str| {
            let members = tree.folder(name)?;
            let is_root = |index: &&usize| {
                [Relation::Path, Relation::Offers].iter().all(|&relation| {
                    !tree
                        .before(**index, relation)
                        .any(|parent| members.binary_search(&parent).is_ok())
                })
            };
            let roots: Vec<_> =
                members.iter().filter(is_root).map(|&index| tree.techs[index].id()).collect();
            let years = || members.iter().filter_map(|&index| tree.techs[index].year);
            let gui = Folder::of(self.context.snapshot, tree, name)?.map(|folder| {
                format!("{}:{}", folder.container.file.path(), folder.container.line())
            });
            let shown = if self.is_filtered() { roots.len() } else { roots.len().min(FEW) };
            Ok::<_, ToolError>(
                json!({"id": name, "technologies": members.len(), "years": years().min().zip(years().max()), "roots": roots[..shown], "rootsTotal": roots.len(), "gui": gui}),
            )
        };
        let mut data = json!({});
        self.page(
            self.arguments.filter.folder_id.as_deref().map_or(tree.folders(), |name| vec![name]),
        )
        .map(show)?
        .put(&mut data, "folders");
        Ok(data)
    }

    pub(super) fn unlocks(&self) -> Result<Value, ToolError> {
        let (snapshot, arguments) = (self.context.snapshot, &self.arguments);
        let kinds = arguments.target_kind.as_deref().map(kinds_meant_by).transpose()?;
        let selected = self.tree.select(&arguments.filter)?;
        let all = selected.iter().flat_map(|&index| {
            self.tree.techs[index]
                .unlocks
                .iter()
                .filter_map(move |(kind, id)| Some((index, Kind::named(kind)?, id)))
        });
        let is_wanted = |(_, kind, id): &(_, Kind, &String)| {
            kinds.as_ref().is_none_or(|kinds| kinds.contains(kind))
                && arguments.target_id.as_ref().is_none_or(|wanted| wanted == *id)
        };
        let found: Vec<_> = all.clone().filter(is_wanted).collect();
        if let Some(id) = arguments
            .target_id
            .as_ref()
            .filter(|id| found.is_empty() && snapshot.definitions_like(id).next().is_none())
        {
            let unlocked: BTreeSet<_> = all.map(|(_, kind, _)| kind).collect();
            return Err(symbol_not_found(snapshot, &kinds.unwrap_or(Vec::from_iter(unlocked)), id));
        }
        let mut data = json!({});
        self.list(&mut data, "unlocks", found, |(index, kind, id)| {
            let tech = self.tree.techs[index].found;
            // Without the game, what the mod does not define may exist all the same.
            let is_defined = Some(snapshot.is_defined(kind, id)).filter(|&defined| defined || snapshot.has_game());
            json!({"technology": tech.id(), "path": self.context.cite(tech.file).path, "rootKind": tech.file.root_kind(), "line": tech.line(), "kind": kind.name(), "id": id, "defined": is_defined})
        });
        Ok(data)
    }

    /// Those for the selected technologies and for their categories.
    fn grants(&self, selected: &[usize]) -> Result<Vec<Granted<'a>>, ToolError> {
        let techs = selected.iter().map(|&index| &self.tree.techs[index]);
        Ok(grants::of(self.context.snapshot, techs)?)
    }

    pub(super) fn bonus_coverage(&self) -> Result<Value, ToolError> {
        let (tree, selected) = (&self.tree, self.tree.select(&self.arguments.filter)?);
        let mut bonuses = self.grants(&selected)?;
        bonuses.retain(Granted::is_bonus);
        let mut counts: BTreeMap<&str, [usize; 2]> = BTreeMap::new();
        selected
            .iter()
            .flat_map(|&index| &tree.techs[index].categories)
            .for_each(|category| counts.entry(category).or_default()[0] += 1);
        let (by_category, by_id): (Vec<_>, Vec<_>) =
            bonuses.iter().map(|granted| &granted.grant).partition(|grant| grant.is_category);
        by_category.iter().for_each(|grant| counts.entry(&grant.target).or_default()[1] += 1);
        let has_bonus = |name: &str| counts.get(name).is_some_and(|[_, bonuses]| *bonuses > 0);
        let uncovered = selected
            .iter()
            .map(|&index| &tree.techs[index])
            .filter(|tech| tech.found.kind() == Kind::TECHNOLOGY && !tech.places.is_empty());
        let uncovered: Vec<_> = uncovered
            .filter(|tech| {
                by_id.iter().all(|grant| grant.target != tech.id())
                    && !tech.categories.iter().any(|name| has_bonus(name))
            })
            .collect();
        let mut categories: Vec<_> = counts.iter().filter(|(_, [techs, _])| *techs > 0).collect();
        categories.sort_by_key(|(_, [techs, bonuses])| (*bonuses, std::cmp::Reverse(*techs)));
        let mut data = json!({"bonusCount": bonuses.len()});
        self.list(
            &mut data,
            "categories",
            categories,
            |(id, [techs, bonuses])| json!({"id": id, "technologies": techs, "bonuses": bonuses}),
        );
        self.list(&mut data, "withoutAnyBonus", uncovered, |tech| tech.id());
        if self.is_filtered() {
            let is_meant = |granted: &&Granted<'_>| {
                self.arguments.filter.category_id.as_ref().is_none_or(|category| {
                    granted.grant.is_category && granted.grant.target == *category
                })
            };
            self.list(&mut data, "bonuses", bonuses.iter().filter(is_meant).collect(), |granted| {
                granted.show(self.context)
            });
        }
        Ok(data)
    }

    pub(super) fn helper_expansion(&self) -> Result<Value, ToolError> {
        let snapshot = self.context.snapshot;
        let is_helper = |owner: &Definition<'_>| owner.kind() == Kind::SCRIPTED_EFFECT;
        let mut found = self.grants(&self.tree.select(&self.arguments.filter)?)?;
        // The scripted effects that lead to a grant, and then everything else that calls those.
        let callers = |granted: &Granted<'a>| {
            let (mut helpers, mut others, mut next) =
                (Vec::from_iter(granted.owner().filter(is_helper)), Vec::new(), 0);
            while let Some(&helper) = helpers.get(next) {
                for call in snapshot.usages(Kind::SCRIPTED_EFFECT, helper.id()) {
                    match call.owner().filter(is_helper) {
                        Some(outer) => helpers.extend((!helpers.contains(&outer)).then_some(outer)),
                        None => others.push(call),
                    }
                }
                next += 1;
            }
            (helpers, others)
        };
        let root = self.arguments.target_id.as_deref();
        if let Some(id) = root.filter(|id| !snapshot.is_defined(Kind::SCRIPTED_EFFECT, id)) {
            return Err(symbol_not_found(snapshot, &[Kind::SCRIPTED_EFFECT], id));
        }
        found.retain(|granted| {
            granted.owner().is_some_and(|owner| is_helper(&owner))
                && root
                    .is_none_or(|root| callers(granted).0.iter().any(|helper| helper.id() == root))
        });
        let mut data = json!({});
        self.list(&mut data, "grants", found, |granted| {
            let (mut shown, (_, others)) = (granted.show(self.context), callers(&granted));
            let name = |call: &hoi4d_index::Reference<'_>| {
                call.owner().map_or(call.file.path().stem().into(), |owner| owner.id().to_owned())
            };
            (shown["calledBy"], shown["calledByTotal"]) =
                (others.iter().take(FEW).map(name).collect(), others.len().into());
            shown
        });
        Ok(data)
    }
}
