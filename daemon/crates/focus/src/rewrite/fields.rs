//! What a caller says about one focus, and the script that it becomes.

use hoi4d_edit::{check_id, check_script, script_value};
use hoi4d_syntax::parse;
use hoi4d_tool::{INVALID_ARGUMENTS, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Fields {
    pub(super) id: String,
    pub(super) title: Option<String>,
    /// A title that is written only if the focus has none.
    pub(super) label: Option<String>,
    pub(super) description: Option<String>,
    pub(super) icon: Option<String>,
    /// In weeks; 10 for a new focus.
    pub(super) cost: Option<f64>,
    /// All are needed. An inner list needs one of its members.
    pub(super) prerequisites: Option<Vec<Group>>,
    pub(super) mutually_exclusive: Option<Vec<String>>,
    #[serde(flatten)]
    pub(super) place: Place,
    /// Keeps its cell through `layoutMode`.
    #[serde(default)]
    pub(super) pinned: bool,
    pub(super) search_filters: Option<Vec<String>>,
    pub(super) allow_branch: Option<String>,
    pub(super) available: Option<String>,
    pub(super) bypass: Option<String>,
    pub(super) ai_will_do: Option<String>,
    pub(super) completion_reward: Option<String>,
    /// Any other entries. They replace those with the same keys.
    pub(super) script: Option<String>,
    /// Script keys to remove.
    #[serde(default)]
    pub(super) unset: Vec<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Place {
    /// In the tree, or from `relativeTo`.
    #[schemars(range(min = -10000, max = 10000))]
    pub(super) x: Option<i32>,
    #[schemars(range(min = -10000, max = 10000))]
    pub(super) y: Option<i32>,
    pub(super) relative_to: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum Group {
    One(String),
    Any(Vec<String>),
}

/// Script by key, in order. A key without entries is to be removed.
#[derive(Default)]
pub(super) struct Entries(pub(super) Vec<(String, Vec<String>)>);

impl Group {
    pub(super) fn ids(&self) -> &[String] {
        match self {
            Group::One(id) => std::slice::from_ref(id),
            Group::Any(ids) => ids,
        }
    }
}

impl Place {
    pub(super) fn has_coordinates(&self) -> bool {
        self.x.is_some() || self.y.is_some()
    }
}

impl Fields {
    pub(super) fn parents(&self) -> impl Iterator<Item = &String> {
        self.prerequisites.iter().flatten().flat_map(Group::ids)
    }

    /// What comes before the position, and what comes after it.
    pub(super) fn entries(&self) -> Result<[Entries; 2], ToolError> {
        check_id(&self.id)?;
        let (mut head, mut tail) = (Entries::default(), Entries::default());
        head.value("icon", self.icon.as_deref().map(script_value));
        if let Some(groups) = &self.prerequisites {
            head.lists("prerequisite", groups.iter().map(Group::ids));
        }
        if let Some(ids) = &self.mutually_exclusive {
            head.lists("mutually_exclusive", [&ids[..]]);
        }
        tail.value("cost", self.cost.map(|cost| cost.to_string()));
        let words = |words: &Vec<String>| {
            words.iter().map(|word| script_value(word) + " ").collect::<String>()
        };
        tail.value(
            "search_filters",
            self.search_filters.as_ref().map(|all| format!("{{ {}}}", words(all))),
        );
        tail.block("allow_branch", self.allow_branch.as_deref())?;
        tail.block("available", self.available.as_deref())?;
        tail.block("bypass", self.bypass.as_deref())?;
        tail.block("ai_will_do", self.ai_will_do.as_deref())?;
        tail.block("completion_reward", self.completion_reward.as_deref())?;
        tail.script(self.script.as_deref())?;
        tail.0.extend(self.unset.iter().map(|key| (key.to_ascii_lowercase(), Vec::new())));
        let mut keys: Vec<_> = head.0.iter().chain(&tail.0).map(|(key, _)| key.as_str()).collect();
        keys.extend(["id", "x", "y", "relative_position_id"]);
        keys.sort_unstable();
        match keys.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => {
                let message = format!(
                    "`{}`: `{}` is set by a field of its own, so leave it out of `script` and `unset`",
                    self.id, pair[0]
                );
                Err(ToolError::new(INVALID_ARGUMENTS, message))
            }
            None => Ok([head, tail]),
        }
    }
}

/// `prerequisite = { focus = a focus = b }` and the like.
pub(super) fn focus_list(key: &str, ids: &[impl AsRef<str>]) -> String {
    let each = ids.iter().map(|id| format!("focus = {} ", script_value(id.as_ref())));
    format!("{key} = {{ {}}}", each.collect::<String>())
}

impl Entries {
    pub(super) fn value(&mut self, key: &str, value: Option<String>) {
        self.0.extend(value.map(|value| (key.into(), vec![format!("{key} = {value}")])));
    }

    fn lists<'a>(&mut self, key: &str, lists: impl IntoIterator<Item = &'a [String]>) {
        let lists = lists.into_iter().filter(|ids| !ids.is_empty());
        self.0.push((key.into(), lists.map(|ids| focus_list(key, ids)).collect()));
    }

    /// The script may come with its braces or without.
    pub(super) fn block(&mut self, key: &str, script: Option<&str>) -> Result<(), ToolError> {
        let Some(script) = script.map(str::trim) else { return Ok(()) };
        check_script(key, script)?;
        let parsed = parse(script.as_bytes().to_vec());
        let has_braces = parsed.root().children().next().is_some_and(|first| {
            first.key().is_none() && first.is_block() && first.span().len() == script.len()
        });
        let value = match script {
            _ if has_braces => script.into(),
            _ if script.len() <= 60 && !script.contains(['\n', '#', '{']) => {
                format!("{{ {script} }}")
            }
            _ => format!("{{\n{script}\n}}"),
        };
        self.value(key, Some(value));
        Ok(())
    }

    pub(super) fn script(&mut self, script: Option<&str>) -> Result<(), ToolError> {
        let (script, start) = (script.unwrap_or_default(), self.0.len());
        check_script("script", script)?;
        for node in parse(script.as_bytes().to_vec()).root().children() {
            let not_entry = || {
                ToolError::new(
                    INVALID_ARGUMENTS,
                    format!("`script`: `{}` is not `key = value`", node.text()),
                )
            };
            let key = node.key().ok_or_else(not_entry)?.text().to_ascii_lowercase();
            match self.0[start..].iter_mut().find(|(own, _)| *own == key) {
                Some((_, entries)) => entries.push(node.text().into()),
                None => self.0.push((key, vec![node.text().into()])),
            }
        }
        Ok(())
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.0.iter().any(|(own, _)| own == key)
    }

    pub(super) fn lines(&self) -> String {
        self.0.iter().flat_map(|(_, entries)| entries).map(|entry| format!("{entry}\n")).collect()
    }
}
