//! `descriptor.mod`, the launcher's `.mod` files and a DLC's `.dlc` file, which share one format.

use hoi4d_syntax::Bytes;
use serde::Serialize;

use crate::GamePath;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Descriptor {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub supported_version: Option<String>,
    /// Names of mods.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dependencies: Vec<String>,
    /// Folders with `/` and no slash at either end. Paths that leave the layer are left out.
    #[serde(skip)]
    pub replace_paths: Vec<String>,
    /// Where the content is, as written: a folder or a zip file.
    #[serde(skip)]
    pub path: Option<String>,
    #[serde(skip)]
    pub archive: Option<String>,
}

impl Descriptor {
    pub fn parse(source: impl Into<Bytes>) -> Descriptor {
        let script = hoi4d_syntax::parse(source);
        let root = script.root();
        let text = |key| root.text_of(key).map(String::from);
        let replaced = root.all("replace_path").filter_map(|entry| entry.scalar());
        let dependencies = root.all("dependencies").flat_map(|list| list.items());
        Descriptor {
            name: text("name"),
            version: text("version"),
            supported_version: text("supported_version"),
            dependencies: dependencies.map(|name| name.text().into()).collect(),
            replace_paths: replaced
                .filter_map(|folder| Some(GamePath::parse(&folder.text()).ok()?.to_string()))
                .collect(),
            path: text("path"),
            archive: text("archive"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replace_paths_are_read_in_every_spelling() {
        let descriptor = Descriptor::parse(
            "\u{feff}name=\"A\"\r\nreplace_path=\"events/\" # why\r\nReplace_Path = common\\ideas\nreplace_path=\"../x\"",
        );
        assert_eq!(descriptor.name.as_deref(), Some("A"));
        assert_eq!(descriptor.replace_paths, ["events", "common/ideas"]);
    }
}
