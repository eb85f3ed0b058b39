//! Puts a scene into a reply: one inline PNG, and the files that `outputs` asks for.

use std::io;

use hoi4d_raster::{Art, Rect};
use hoi4d_tool::{Artifact, Context, INTERNAL_ERROR, Reply, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::Scene;
use crate::html::html;
use crate::png::{Frame, png};
use crate::svg::svg;

/// The longer side of an inline picture. Models shrink anything larger before they see it.
pub const INLINE_SIDE: f32 = 1568.0;
/// What browsers and image viewers open.
const FULL_SIDE: f32 = 32_000.0;
const FULL_PIXELS: f32 = 100e6;
const MISSING_SHOWN: usize = 10;

/// A full-size file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Output {
    Png,
    Svg,
    Html,
    Json,
}

impl Output {
    /// For the shorthands of a tool that takes `outputs`.
    pub fn shorthands(arguments: &mut hoi4d_tool::Object) {
        if arguments.shift_remove("includeHtml").is_some_and(|wanted| wanted == true) {
            arguments.entry("outputs").or_insert(json!(["html"]));
        }
    }
}

/// The arguments of any tool that draws text. Flatten it into the tool's own.
#[derive(Deserialize, JsonSchema)]
pub struct Rendering {
    /// Full-size files to make.
    #[serde(default)]
    pub outputs: Vec<Output>,
    language: Option<String>,
}

impl Rendering {
    pub fn art<'a>(&self, context: &Context<'a>) -> Result<Art<'a>, ToolError> {
        Art::in_language(context.snapshot, self.language.as_deref())
    }
}

pub struct Picture<'a> {
    /// What the artifacts show.
    pub full: &'a Scene,
    /// What the inline picture shows: the same scene, or an overview made to be read at that size.
    pub inline: &'a Scene,
    /// The part of `inline` that is shown.
    pub window: Rect,
    /// How far a small scene may be enlarged inline.
    pub zoom: f32,
    /// Of the PNG artifact.
    pub full_scale: f32,
}

impl<'a> Picture<'a> {
    pub fn of(scene: &'a Scene) -> Picture<'a> {
        Picture { full: scene, inline: scene, window: scene.bounds, zoom: 1.0, full_scale: 1.0 }
    }

    pub fn with_inline(self, inline: &'a Scene) -> Picture<'a> {
        Picture { inline, window: inline.bounds, ..self }
    }

    /// Sets the reply's image, adds artifacts named `name` with an extension, and adds `picture`
    /// to its data: the inline size and scale, and what `art` could not find.
    pub fn attach(
        self,
        reply: &mut Reply,
        art: &Art<'_>,
        name: &str,
        outputs: &[Output],
    ) -> Result<(), ToolError> {
        let failed = |error: io::Error| ToolError::new(INTERNAL_ERROR, format!("drawing: {error}"));
        let frame = Frame::new(self.window, self.zoom, INLINE_SIDE, f32::INFINITY);
        reply.image = Some(png(self.inline, frame).map_err(failed)?);
        let mut about = size_of(frame);
        if outputs.contains(&Output::Png) {
            about["full"] = size_of(self.full_frame());
        }
        let mut files = self.files(outputs).map_err(failed)?;
        let missing = art.missing();
        if !missing.is_empty() {
            about["missingCount"] = missing.len().into();
            about["missing"] = json!(missing[..missing.len().min(MISSING_SHOWN)]);
        }
        if outputs.contains(&Output::Json) {
            let all =
                json!({"bounds": self.full.bounds, "marks": self.full.marks, "missing": missing});
            files.push(("json", "application/json", all.to_string().into()));
        }
        reply.artifacts.extend(files.into_iter().map(|(extension, mime_type, bytes)| Artifact {
            name: format!("{name}.{extension}"),
            mime_type,
            bytes,
        }));
        reply.data["picture"] = about;
        Ok(())
    }

    fn full_frame(&self) -> Frame {
        Frame::new(self.full.bounds, self.full_scale, FULL_SIDE, FULL_PIXELS)
    }

    fn files(&self, outputs: &[Output]) -> io::Result<Vec<(&'static str, &'static str, Vec<u8>)>> {
        let (mut files, wants) = (Vec::new(), |output| outputs.contains(&output));
        if wants(Output::Png) {
            files.push(("png", "image/png", png(self.full, self.full_frame())?));
        }
        if wants(Output::Svg) || wants(Output::Html) {
            let svg = svg(self.full)?;
            let page = wants(Output::Html).then(|| html(self.full, &svg)).transpose()?;
            files.extend(wants(Output::Svg).then_some(("svg", "image/svg+xml", svg)));
            files.extend(page.map(|page| ("html", "text/html", page)));
        }
        Ok(files)
    }
}

fn size_of(Frame { width, height, scale, .. }: Frame) -> serde_json::Value {
    json!({"width": width, "height": height, "scale": (f64::from(scale) * 1e3).round() / 1e3})
}
