//! `tech_render`: a folder as the game lays it out, or any other view as cards and arrows.

mod diagram;
mod grid;

use hoi4d_rules::Kind;
use hoi4d_scene::{Art, Cutout, Mark, Output, Rendering};
use hoi4d_tool::{Context, INVALID_ARGUMENTS, Object, Reply, Tool, ToolError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::folder::Folder;
use crate::tech::Tech;
use crate::tree::{Filter, Tree};

pub(crate) fn tool() -> Tool {
    let description = "Draw a technology folder as the game lays it out, or what surrounds one \
        technology or doctrine.";
    Tool::new("tech", "tech_render", description, render)
        .example(r#"{"folderId": "works_folder"}"#)
        .example(r#"{"view": "technology", "technologyId": "fen_steam_pumps"}"#)
        .shorthands(shorthands)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    /// The default is folder with a folderId, technology with a technologyId, and otherwise summary.
    view: Option<View>,
    #[serde(flatten)]
    filter: Filter,
    /// The default is 150.
    #[schemars(range(min = 1, max = 2_000))]
    max_nodes: Option<usize>,
    #[serde(flatten)]
    rendering: Rendering,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum View {
    /// The folders, and the links between them.
    Summary,
    /// As in the game. A large folder is cut around `technologyId`.
    Folder,
    /// Paths, and dashed dependencies, laid out automatically.
    Dependencies,
    /// What is within three steps of one technology.
    Technology,
    /// Old and new doctrines.
    Doctrine,
    /// The technologies that exclude others.
    Exclusive,
    /// Each technology's categories.
    Memberships,
    /// What gives a research bonus.
    Bonuses,
    /// What gives the technology itself.
    Grants,
    /// Equipment, units and buildings.
    Unlocks,
    /// Years and costs.
    Metadata,
    /// Green has a name and an icon, and red lacks one. Grey lacks one that the absent game may have.
    Assets,
    /// Links to what nothing defines.
    Unresolved,
}

impl View {
    /// Whether its arrows are the links between technologies.
    fn shows_links(self) -> bool {
        use View::*;
        matches!(self, Dependencies | Technology | Doctrine | Exclusive | Metadata | Assets)
    }
}

fn shorthands(arguments: &mut Object) {
    crate::inspect::filter_shorthands(arguments);
    Output::shorthands(arguments);
}

fn render(context: &Context<'_>, mut arguments: Arguments) -> Result<Reply, ToolError> {
    let (tree, art) = (Tree::of(context.snapshot)?, arguments.rendering.art(context)?);
    let outputs = &arguments.rendering.outputs;
    let subject = arguments.filter.technology_id.as_deref().map(|id| tree.named(id)).transpose()?;
    let mut view = arguments.view.unwrap_or(match &arguments.filter {
        Filter { folder_id: Some(_), .. } => View::Folder,
        Filter { technology_id: Some(_), .. } => View::Technology,
        Filter { category_id: Some(_), .. } => View::Dependencies,
        _ => View::Summary,
    });
    let mut reply = Reply::ok("TECH_RENDERED", json!({"view": view}));
    reply.unread = match view {
        View::Summary => vec!["technologyId", "folderId", "categoryId"],
        View::Folder => vec!["categoryId"],
        _ if view.shows_links() && subject.is_some() => vec!["folderId", "categoryId"],
        _ => vec![],
    };
    if view == View::Folder {
        let subjects_folder =
            subject.and_then(|index| Some(tree.techs[index].places.first()?.0.clone()));
        let name = arguments.filter.folder_id.clone().or(subjects_folder);
        let name = name.ok_or_else(|| {
            let cause = if subject.is_some() { ", since that technology is in none" } else { "" };
            ToolError::new(INVALID_ARGUMENTS, format!("this view needs `folderId`{cause}"))
                .with("folders", tree.folders())
        })?;
        tree.folder(&name)?;
        if let Some(folder) =
            Folder::of(context.snapshot, &tree, &name)?.filter(|folder| !folder.items.is_empty())
        {
            reply.data["layout"] = "gui".into();
            reply.unread.push("maxNodes");
            grid::draw(&mut reply, &art, &tree, (&name, &folder), subject, outputs)?;
            return Ok(reply);
        }
        reply.data["layout"] = "automatic".into();
        reply.data["note"] =
            "No loaded `.gui` has grid boxes for this folder, so the positions are not the game's."
                .into();
        (view, arguments.filter) =
            (View::Dependencies, Filter { folder_id: Some(name), ..Filter::default() });
    }
    let limit = arguments.max_nodes.unwrap_or(150);
    let diagram = diagram::of(&art, &tree, view, &arguments.filter, limit)?;
    diagram.attach(&mut reply, &art, "technologies", outputs)?;
    Ok(reply)
}

/// A technology that unlocks equipment often has only that equipment's name and picture.
fn names<'a>(tech: &'a Tech<'_>) -> impl Iterator<Item = &'a str> {
    let equipment =
        tech.unlocks.iter().filter(|(kind, _)| *kind == "equipment").map(|(_, id)| id.as_str());
    [tech.id()].into_iter().chain(equipment.take(1))
}

fn title(art: &Art<'_>, tech: &Tech<'_>) -> Option<String> {
    let mut keys = tech.name_key.as_deref().into_iter().chain(names(tech));
    keys.find(|key| art.snapshot.is_defined(Kind::LOCALISATION, key)).map(|key| art.title(key))
}

fn icon(art: &Art<'_>, tech: &Tech<'_>) -> Option<Cutout> {
    let sprites: Vec<_> = tech
        .icon
        .clone()
        .into_iter()
        .chain(names(tech).map(|name| format!("GFX_{name}_medium")))
        .collect();
    art.icon(
        sprites
            .iter()
            .find(|name| art.snapshot.is_defined(Kind::SPRITE, name))
            .unwrap_or(&sprites[0]),
        1,
    )
}

fn mark(art: &Art<'_>, tech: &Tech<'_>) -> Mark {
    let details = tech
        .year
        .map(|year| format!("year {year}"))
        .into_iter()
        .chain(tech.cost.map(|cost| format!("cost {cost}")));
    Mark {
        id: tech.id().into(),
        label: title(art, tech).unwrap_or_else(|| tech.id().replace('_', " ")),
        source: format!("{}:{}", tech.found.file.path(), tech.found.line()),
        details: details.collect(),
        ..Mark::default()
    }
}
