//! Bars, lines and grids. What is known only within bounds is drawn faint.

use hoi4d_eval::Interval;
use hoi4d_scene::{Align, Art, Colour, Figure, Font, Label, Point, Rect, Scene, Wrap, theme};

use super::charts::Curve;

const ROW: f32 = 26.0;
const LABEL_WIDTH: f32 = 330.0;
const WIDTH: f32 = 420.0;
const HEIGHT: f32 = 280.0;

pub(crate) struct Plot<'p>(pub(crate) &'p Art<'p>);

pub(crate) struct Bar {
    pub(crate) label: String,
    pub(crate) value: Interval,
    pub(crate) series: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unit {
    Percent,
    Plain,
}

impl Unit {
    fn number(self, number: f64) -> String {
        match self {
            _ if !number.is_finite() => if number < 0.0 { "-∞" } else { "∞" }.into(),
            Unit::Percent => format!("{}%", (number * 1000.0).round() / 10.0),
            Unit::Plain => format!("{}", (number * 1000.0).round() / 1000.0),
        }
    }

    fn text(self, value: Interval) -> String {
        value.exact().map_or_else(
            || format!("{} to {}", self.number(value.low), self.number(value.high)),
            |it| self.number(it),
        )
    }

    /// The range of an axis that shows these values and zero.
    fn range(self, values: impl Iterator<Item = Interval>) -> Interval {
        let ends = values.flat_map(|it| [it.low, it.high]).filter(|it| it.is_finite());
        let range = ends.map(Interval::point).fold(Interval::point(0.0), Interval::hull);
        if self == Unit::Percent || range.exact().is_some() {
            Interval { low: 0.0, high: 1.0 }
        } else {
            range
        }
    }
}

/// Where a number lies in a range, from 0 to 1.
fn along(range: Interval, number: f64) -> f32 {
    ((number - range.low) / (range.high - range.low).max(1e-9)).clamp(0.0, 1.0) as f32
}

impl Plot<'_> {
    fn text(&self, text: &str, colour: Colour, at: Point, across: Align, width: f32) -> Label {
        Label::new(
            self.0.paragraph(text, &Font::new(14.0, colour), Wrap { width, lines: 1 }),
            at,
            across,
            Align::Centre,
        )
    }

    fn finish(mut scene: Scene) -> Scene {
        scene.fit(14.0);
        scene.bounds.width = scene.bounds.width.max(WIDTH + 100.0);
        scene
    }

    pub(crate) fn bars(&self, title: String, bars: Vec<Bar>, unit: Unit) -> Scene {
        let (mut scene, range) =
            (Scene::new(title, Rect::default()), unit.range(bars.iter().map(|it| it.value)));
        let x = |number: f64| along(range, number) * WIDTH * 0.7;
        if bars.is_empty() {
            scene.add(self.text("None", theme::FAINT_TEXT, Point::default(), Align::Start, WIDTH));
        }
        for (row, Bar { label, value, series }) in bars.into_iter().enumerate() {
            let (y, colour) = (row as f32 * ROW, theme::series(series));
            let span =
                |a: f32, b: f32| Figure::rect(Rect::new(a.min(b), y - 9.0, (a - b).abs(), 18.0));
            scene.add(span(0.0, x(range.high)).filled(theme::PANEL));
            scene.add(span(x(value.low), x(value.high)).filled(colour.faded(0.35)));
            scene.add(span(x(0.0), x(0f64.max(value.low).min(value.high))).filled(colour));
            scene.add(self.text(
                &label,
                theme::TEXT,
                Point::new(-10.0, y),
                Align::End,
                LABEL_WIDTH,
            ));
            scene.add(self.text(
                &unit.text(value),
                theme::TEXT,
                Point::new(x(range.high) + 10.0, y),
                Align::Start,
                WIDTH,
            ));
        }
        Plot::finish(scene)
    }

    pub(crate) fn grid(
        &self,
        title: String,
        columns: Vec<&str>,
        rows: Vec<(String, Vec<Interval>)>,
        unit: Unit,
    ) -> Scene {
        const CELL: f32 = 130.0;
        let (mut scene, range) = (
            Scene::new(title, Rect::default()),
            unit.range(rows.iter().flat_map(|it| it.1.iter().copied())),
        );
        let centre = |column: usize, y: f32| Point::new((column as f32 + 0.5) * CELL, y);
        for (column, name) in columns.into_iter().enumerate() {
            scene.add(self.text(
                name,
                theme::FAINT_TEXT,
                centre(column, -ROW),
                Align::Centre,
                CELL - 6.0,
            ));
        }
        for (row, (label, values)) in rows.into_iter().enumerate() {
            let y = row as f32 * ROW;
            scene.add(self.text(
                &label,
                theme::TEXT,
                Point::new(-10.0, y),
                Align::End,
                LABEL_WIDTH,
            ));
            for (column, value) in values.into_iter().enumerate() {
                let shade = theme::series(0).faded(0.08 + 0.6 * along(range, value.low));
                scene.add(
                    Figure::rect(Rect::around(centre(column, y), CELL - 2.0, ROW - 2.0))
                        .filled(shade),
                );
                scene.add(self.text(
                    &unit.text(value),
                    theme::TEXT,
                    centre(column, y),
                    Align::Centre,
                    CELL,
                ));
            }
        }
        Plot::finish(scene)
    }

    /// `marked` are positions to draw a rule at.
    pub(crate) fn lines(
        &self,
        title: String,
        curve: &Curve,
        series: Vec<&(String, Vec<Interval>)>,
        marked: &[f64],
        unit: Unit,
    ) -> Scene {
        let mut scene = Scene::new(title, Rect::default());
        let across = curve
            .positions
            .iter()
            .copied()
            .map(Interval::point)
            .reduce(Interval::hull)
            .unwrap_or(Interval::point(0.0));
        let up = unit.range(series.iter().flat_map(|it| it.1.iter().copied()));
        let point =
            |x: f64, y: f64| Point::new(along(across, x) * WIDTH, (1.0 - along(up, y)) * HEIGHT);
        let ticks = |range: Interval| {
            (0..=4).map(move |it| range.low + (range.high - range.low) * f64::from(it) / 4.0)
        };
        for y in ticks(up) {
            scene.add(
                Figure::line(vec![point(across.low, y), point(across.high, y)])
                    .stroked(theme::PANEL, 1.0),
            );
            scene.add(self.text(
                &unit.number(y),
                theme::FAINT_TEXT,
                point(across.low, y).moved(-8.0, 0.0),
                Align::End,
                WIDTH,
            ));
        }
        let named = curve.positions.iter().copied().zip(curve.labels.iter().cloned());
        let numbered =
            ticks(across).filter(|_| curve.labels.is_empty()).map(|x| (x, Unit::Plain.number(x)));
        for (x, label) in named.step_by(curve.labels.len().div_ceil(5).max(1)).chain(numbered) {
            scene.add(self.text(
                &label,
                theme::FAINT_TEXT,
                point(x, up.low).moved(0.0, 16.0),
                Align::Centre,
                WIDTH / 4.0,
            ));
        }
        scene.add(self.text(
            &curve.path,
            theme::TEXT,
            Point::new(WIDTH / 2.0, HEIGHT + 38.0),
            Align::Centre,
            WIDTH,
        ));
        for (number, &x) in marked.iter().take(12).enumerate() {
            scene.add(
                Figure::line(vec![point(x, up.low), point(x, up.high)])
                    .stroked(theme::HIGHLIGHT, 1.0)
                    .dashed(4.0, 4.0),
            );
            let at = point(x, up.high).moved(0.0, -12.0 - 16.0 * (number % 2) as f32);
            scene.add(self.text(
                &Unit::Plain.number(x),
                theme::HIGHLIGHT,
                at,
                Align::Centre,
                WIDTH,
            ));
        }
        for (number, (id, values)) in series.into_iter().enumerate() {
            let colour = theme::series(number);
            let edge = |end: fn(&Interval) -> f64| {
                curve.positions.iter().zip(values).map(move |(&x, y)| point(x, end(y)))
            };
            if values.iter().any(|it| it.exact().is_none()) {
                scene.add(
                    Figure::polygon(edge(|it| it.high).chain(edge(|it| it.low).rev()).collect())
                        .filled(colour.faded(0.25)),
                );
            }
            scene.add(Figure::line(edge(|it| it.low).collect()).stroked(colour, 2.0));
            scene.add(self.text(
                id,
                colour,
                Point::new(WIDTH + 16.0, 8.0 + number as f32 * 22.0),
                Align::Start,
                220.0,
            ));
        }
        Plot::finish(scene)
    }
}
