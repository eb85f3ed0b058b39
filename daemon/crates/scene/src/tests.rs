//! Pixels of small scenes, and what the other formats do with a mod's text.

use std::sync::Arc;

use hoi4d_tool::Reply;

use crate::*;

const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];

fn attached(scene: &Scene, outputs: &[Output]) -> Reply {
    let (snapshot, mut reply) =
        (hoi4d_testkit::snapshot(""), Reply::ok("OK", serde_json::json!({})));
    Picture::of(scene).attach(&mut reply, &Art::new(&snapshot), "picture", outputs).unwrap();
    reply
}

/// A row of text for each row of pixels: `.` black, `R` red, `B` blue and `?` anything else.
fn drawn(width: f32, height: f32, item: impl Into<Item>) -> Vec<String> {
    let mut scene = Scene::new("", Rect::new(0.0, 0.0, width, height));
    scene.background = Colour::BLACK;
    scene.add(item);
    let image = Image::decode(&attached(&scene, &[]).image.unwrap()).unwrap();
    let letter = |pixel: &[u8; 4]| match *pixel {
        [0, 0, 0, 255] => '.',
        RED => 'R',
        BLUE => 'B',
        _ => '?',
    };
    image.pixels().chunks(width as usize).map(|row| row.iter().map(letter).collect()).collect()
}

fn red_and_blue() -> Cutout {
    Arc::new(Image::new(2, 1, vec![RED, BLUE])).into()
}

#[test]
fn images_stretch_tile_and_keep_inside_their_cutout() {
    let placed = |fit| Placed { fit, ..Placed::new(red_and_blue(), Rect::new(1.0, 0.0, 4.0, 1.0)) };
    assert_eq!(drawn(6.0, 1.0, placed(Fit::Sharp)), [".RRBB."]);
    assert_eq!(drawn(6.0, 1.0, placed(Fit::Smooth)), [".R??B."]);
    assert_eq!(drawn(6.0, 1.0, placed(Fit::Tiled)), [".RBRB."]);
    let frame = Cutout { source: Rect::new(1.0, 0.0, 1.0, 1.0), ..red_and_blue() };
    assert_eq!(drawn(3.0, 1.0, Placed::new(frame, Rect::new(-5.0, 0.0, 1e9, 1.0))), ["BBB"]);
    assert_eq!(drawn(1.0, 1.0, Placed::new(red_and_blue(), Rect::new(0.0, 0.0, 1.0, 1.0))), ["?"]);
}

#[test]
fn nine_slices_keep_their_border() {
    let mut pixels = vec![RED; 9];
    pixels[4] = BLUE;
    let (cutout, rect) = (Arc::new(Image::new(3, 3, pixels)).into(), Rect::new(0.0, 0.0, 5.0, 4.0));
    let slices = Item::nine_slice(&cutout, Point::new(1.0, 1.0), rect, Fit::Smooth);
    assert_eq!(drawn(5.0, 4.0, slices), ["RRRRR", "RBBBR", "RBBBR", "RRRRR"]);
}

#[test]
fn groups_move_clip_and_fade() {
    let items = || vec![Figure::rect(Rect::new(0.0, 0.0, 2.0, 1.0)).filled(Colour(RED)).into()];
    let clipped = Group::clipped(items(), Rect::new(0.0, 1.0, 4.0, 9.0));
    let group = Group { scale: 2.0, offset: Point::new(1.0, 0.0), ..clipped };
    assert_eq!(drawn(6.0, 3.0, group), ["......", ".RRR..", "......"]);
    assert_eq!(drawn(3.0, 1.0, Group { opacity: 0.5, ..Group::of(items()) }), ["??."]);
}

#[test]
fn a_huge_scene_is_shrunk_and_says_so() {
    let reply = attached(&Scene::new("", Rect::new(0.0, 0.0, 15_680.0, 100.0)), &[]);
    assert_eq!(reply.data["picture"].to_string(), r#"{"width":1568,"height":10,"scale":0.1}"#);
    assert!(reply.artifacts.is_empty());
}

#[test]
fn text_stays_text_and_output_repeats() {
    const HOSTILE: &str = "</script><b>&\u{1}";
    let snapshot = hoi4d_testkit::snapshot("");
    let card = || Card {
        icon: Some(red_and_blue()),
        ..Card::new(HOSTILE.into(), HOSTILE.into(), theme::LINE)
    };
    let arrow =
        |from, to| Arrow { from, to, label: HOSTILE.into(), colour: theme::LINE, is_dashed: true };
    let (cards, arrows) = (vec![card(), card()], vec![arrow(0, 1), arrow(1, 0), arrow(1, 1)]);
    let diagram = Diagram { cards, arrows, ..Diagram::new(HOSTILE) };
    let files = || {
        let scene = diagram.scene(&Art::new(&snapshot));
        assert!(scene.marks[0].rect.right() < scene.marks[1].rect.x);
        let reply = attached(&scene, &[Output::Png, Output::Svg, Output::Html]);
        reply.artifacts.into_iter().map(|file| file.bytes).collect::<Vec<_>>()
    };
    let first = files();
    assert!(first == files());
    let [svg, html] = [&first[1], &first[2]].map(|file| String::from_utf8_lossy(file));
    assert!(svg.contains("&lt;/script&gt;&lt;b&gt;&amp; "));
    assert!(!html.contains("<b>") && !html.contains('\u{1}'));
    assert_eq!(html.matches("</script>").count(), 2);
}
