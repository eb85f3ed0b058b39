//! The modes that survey many technologies.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use hashbrown::{HashMap, HashSet};
use hoi4d_check::{Checker, has_every_layer, is_unresolved, show_in_files};
use hoi4d_index::{Definition, Reference, Snapshot};
use hoi4d_rules::Kind;
use hoi4d_tool::{Finding, ToolError, kinds_meant_by, merge, symbol_not_found};
use serde_json::{Value, json};

use super::Inquiry;
use crate::folder::Folder;
use crate::grants::{self, Granted};
use crate::lints;
use crate::tech::Relation;
use crate::tree::FOLDERS;

const WORST: usize = 10;
const FEW: usize = 4;

impl<'a> Inquiry<'a> {
    fn is_filtered(&self) -> bool {
        let filter = &self.arguments.filter;
        filter.technology_id.is_some() || filter.folder_id.is_some() || filter.category_id.is_some()
    }

    fn findings(&self, selected: &[usize]) -> Result<Vec<Finding>, ToolError> {
        let snapshot = self.context.snapshot;
        let checker = Checker { lints: &[lints::LINT], ..Checker::of(self.context) };
        let mut files: Vec<_> = FOLDERS.iter().flat_map(|it| snapshot.files_under(it)).collect();
        let blocks = || selected.iter().map(|&index| self.tree.techs[index].found);
        files.retain(|&it| {
            it.is_in_mod() && (!self.is_filtered() || blocks().any(|own| own.file == it))
        });
        let mut findings: Vec<_> = lints::doubtful(&self.tree).collect();
        findings.retain(|finding| !self.context.host.ignores().iter().any(|it| it.covers(finding)));
        for file in files {
            findings.extend(checker.file(snapshot, file)?);
        }
        let holds = |found: Definition<'_>, finding: &Finding| {
            found.span().contains(finding.span.start) && *found.file.path() == finding.path
        };
        findings.retain(|finding| !self.is_filtered() || blocks().any(|it| holds(it, finding)));
        Ok(findings)
    }

    pub(super) fn scan(&self) -> Result<Value, ToolError> {
        let (tree, selected) = (&self.tree, self.tree.select(&self.arguments.filter)?);
        let techs = || selected.iter().map(|&index| &tree.techs[index]);
        let (mut kinds, mut links) = (BTreeMap::<_, usize>::new(), BTreeMap::<_, usize>::new());
        techs().for_each(|tech| *kinds.entry(tech.found.kind().name()).or_default() += 1);
        techs()
            .flat_map(|tech| &tech.outgoing)
            .for_each(|&link| *links.entry(tree.links[link].relation).or_default() += 1);
        let findings = self.findings(&selected)?;
        let mut findings: Vec<_> = findings.iter().filter(|it| !is_unresolved(it)).collect();
        findings.sort_by_key(|finding| (finding.severity, &finding.path, finding.span));
        let worst = show_in_files(self.context.snapshot, &findings[..findings.len().min(WORST)])?;
        let folders: HashSet<_> = techs().flat_map(|tech| &tech.places).map(|it| &it.0).collect();
        let mut data = json!({
            "summary": {
                "technologies": kinds.get("technology").copied().unwrap_or(0),
                "kinds": kinds,
                "inMod": techs().filter(|tech| tech.found.file.is_in_mod()).count(),
                "doctrines": techs().filter(|tech| tech.is_doctrine).count(),
                "folders": folders.len(),
                "categories": techs().flat_map(|tech| &tech.categories).collect::<HashSet<_>>().len(),
                "links": links,
                "unlocks": techs().map(|tech| tech.unlocks.len()).sum::<usize>(),
            },
            "findings": worst,
            "findingsTotal": findings.len(),
        });
        if self.is_filtered() {
            self.paging.put(&mut data, "technologies", selected, |index| self.brief(index));
        }
        Ok(data)
    }

    pub(super) fn lint(&self) -> Result<Value, ToolError> {
        let findings = self.findings(&self.tree.select(&self.arguments.filter)?)?;
        let codes = &self.arguments.codes;
        let is_wanted = |finding: &&Finding| {
            codes.is_empty()
                || codes
                    .iter()
                    .any(|code| code == finding.code() || json!(finding.severity) == *code)
        };
        let (wanted, mut data) = (findings.iter().filter(is_wanted).collect(), json!({}));
        Checker::of(self.context).list(self.context.snapshot, wanted, self.paging, &mut data)?;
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
            Ok::<_, ToolError>(json!({
                "id": name,
                "technologies": members.len(),
                "years": years().min().zip(years().max()),
                "roots": roots[..shown],
                "rootsTotal": roots.len(),
                "gui": gui,
            }))
        };
        let names =
            self.arguments.filter.folder_id.as_deref().map_or(tree.folders(), |it| vec![it]);
        let mut data = json!({});
        self.paging.page(names).map(show)?.put(&mut data, "folders");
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
        self.paging.put(&mut data, "unlocks", found, |(index, kind, id)| {
            let tech = self.tree.techs[index].found;
            let mut shown = json!({"technology": tech.id()});
            merge(&mut shown, json!(self.context.cite(tech.file)));
            merge(&mut shown, json!({"line": tech.line(), "kind": kind.name(), "id": id}));
            // Without the game, what the mod does not define may exist all the same.
            let is_defined = snapshot.is_defined(kind, id);
            shown["defined"] =
                json!((is_defined || has_every_layer(snapshot)).then_some(is_defined));
            shown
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
        let grants = || bonuses.iter().map(|granted| &granted.grant);
        for grant in grants().filter(|grant| grant.is_category) {
            counts.entry(&grant.target).or_default()[1] += 1;
        }
        let boosted: HashSet<_> = grants().map(|it| (it.target.as_str(), it.is_category)).collect();
        let uncovered = selected.iter().map(|&index| &tree.techs[index]).filter(|tech| {
            tech.found.kind() == Kind::TECHNOLOGY
                && !tech.places.is_empty()
                && !grants::targets(tech).any(|target| boosted.contains(&target))
        });
        let mut categories: Vec<_> = counts.iter().filter(|(_, [techs, _])| *techs > 0).collect();
        categories.sort_by_key(|(_, [techs, bonuses])| (*bonuses, std::cmp::Reverse(*techs)));
        let mut data = json!({"bonusCount": bonuses.len()});
        self.paging.put(
            &mut data,
            "categories",
            categories,
            |(id, [techs, bonuses])| json!({"id": id, "technologies": techs, "bonuses": bonuses}),
        );
        self.paging.put(&mut data, "withoutAnyBonus", uncovered, |tech| tech.id());
        if self.is_filtered() {
            let is_meant = |granted: &&Granted<'_>| {
                self.arguments.filter.category_id.as_ref().is_none_or(|category| {
                    granted.grant.is_category && granted.grant.target == *category
                })
            };
            self.paging.put(&mut data, "bonuses", bonuses.iter().filter(is_meant), |granted| {
                granted.show(self.context)
            });
        }
        Ok(data)
    }

    pub(super) fn helper_expansion(&self) -> Result<Value, ToolError> {
        let snapshot = self.context.snapshot;
        let root = self.arguments.target_id.as_deref();
        if let Some(id) = root.filter(|id| !snapshot.is_defined(Kind::SCRIPTED_EFFECT, id)) {
            return Err(symbol_not_found(snapshot, &[Kind::SCRIPTED_EFFECT], id));
        }
        let found = self.grants(&self.tree.select(&self.arguments.filter)?)?;
        let mut found: Vec<_> =
            found.into_iter().filter_map(|it| Some((helper_id(it.owner())?, it))).collect();
        if let Some(root) = root {
            let mut is_under = HashMap::new();
            found.retain(|&(id, _)| {
                *is_under.entry(id).or_insert_with(|| callers(snapshot, id).0.contains(root))
            });
        }
        let mut data = json!({});
        self.paging.put(&mut data, "grants", found, |(helper, granted)| {
            let (mut shown, (_, others)) = (granted.show(self.context), callers(snapshot, helper));
            let name =
                |call: &Reference<'a>| call.owner().map_or(call.file.path().stem(), Definition::id);
            shown["calledBy"] = others.iter().take(FEW).map(name).collect();
            shown["calledByTotal"] = others.len().into();
            shown
        });
        Ok(data)
    }
}

fn helper_id(owner: Option<Definition<'_>>) -> Option<&str> {
    owner.filter(|owner| owner.kind() == Kind::SCRIPTED_EFFECT).map(Definition::id)
}

/// A scripted effect with those that lead to it, and the calls to them from everything else.
fn callers<'a>(snapshot: &'a Snapshot, helper: &'a str) -> (HashSet<&'a str>, Vec<Reference<'a>>) {
    let (mut helpers, mut others) = (HashSet::<_>::from([helper]), Vec::new());
    let mut unread = VecDeque::from([helper]);
    while let Some(helper) = unread.pop_front() {
        for call in snapshot.usages(Kind::SCRIPTED_EFFECT, helper) {
            match helper_id(call.owner()) {
                Some(outer) => unread.extend(helpers.insert(outer).then_some(outer)),
                None => others.push(call),
            }
        }
    }
    (helpers, others)
}
