//! A scene as one page that pans, zooms and searches, and loads nothing.

use std::io;

use serde_json::json;

use crate::Scene;
use crate::svg::{data_url, escaped};

pub(crate) fn html(scene: &Scene, svg: &[u8]) -> io::Result<Vec<u8>> {
    let mark_map = (scene.mark_map.as_ref())
        .map(|image| data_url(image.width(), image.height(), image.pixels().as_flattened()))
        .transpose()?;
    let data = json!({"bounds": scene.bounds, "marks": scene.marks, "markMap": mark_map});
    let page = format!(
        include_str!("../viewer/page.html"),
        title = escaped(&scene.title),
        style = include_str!("../viewer/viewer.css"),
        svg = String::from_utf8_lossy(svg),
        // Without `<`, nothing in the data can end its element.
        data = data.to_string().replace('<', "\\u003c"),
        script = include_str!("../viewer/viewer.js"),
    );
    Ok(page.into())
}
