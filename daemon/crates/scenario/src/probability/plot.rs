//! Bars, lines and grids. What is known only within bounds is drawn faint.

use hoi4d_eval::Interval;
use hoi4d_scene::{Align, Art, Colour, Figure, Font, Label, Point, Rect, Scene, Wrap, theme};

const ROW: f32 = 26.0;
const LABEL_WIDTH: f32 = 560.0;
const WIDTH: f32 = 420.0;
const HEIGHT: f32 = 280.0;
const MAX_ROWS: usize = 24;
const MAX_COLUMNS: usize = 12;
const MAX_LINES: usize = 8;

/// A name, and its value at each column or position.
type Series = (String, Vec<Interval>);

pub(crate) struct Plot<'p>(pub(crate) &'p Art<'p>);

pub(crate) struct Bar {
    label: String,
    pub(crate) value: Interval,
    series: usize,
}

impl Bar {
    pub(crate) fn new(label: String, value: Interval, series: usize) -> Bar {
        Bar { label, value, series }
    }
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
            Unit::Percent if 0.0 < number && number < 0.0005 => "<0.1%".into(),
            Unit::Percent if (0.9995..1.0).contains(&number) => ">99.9%".into(),
            Unit::Percent => format!("{}%", (number * 1000.0).round() / 10.0),
            Unit::Plain => format!("{}", (number * 1000.0).round() / 1000.0),
        }
    }

    fn text(self, value: Interval) -> String {
        let (low, high) = (self.number(value.low), self.number(value.high));
        if low == high { low } else { format!("{low} to {high}") }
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

/// The multiples in a range of a round step, such as 0.2 or 50, that gives a few.
fn ticks(range: Interval) -> impl Iterator<Item = f64> {
    let least = (range.high - range.low).max(1e-3) / 6.0;
    let scale = 10f64.powf(least.log10().floor());
    let steps = [1.0, 2.0, 5.0].map(|it| it * scale);
    let step = steps.into_iter().find(|&it| it >= least * 0.999).unwrap_or(10.0 * scale);
    let multiples = (0..=6).map(move |it| ((range.low / step).ceil() + f64::from(it)) * step);
    multiples.take_while(move |&it| it <= range.high + step * 1e-6)
}

/// One chart as it is drawn.
struct Sheet<'p> {
    art: &'p Art<'p>,
    scene: Scene,
}

impl Sheet<'_> {
    fn text(&mut self, text: &str, colour: Colour, at: Point, across: Align, width: f32) {
        let text = self.art.paragraph(text, &Font::new(14.0, colour), Wrap { width, lines: 1 });
        self.scene.add(Label::new(text, at, across, Align::Centre));
    }

    /// Names a row, and gives the height of its middle.
    fn row(&mut self, row: usize, label: &str) -> f32 {
        let y = row as f32 * ROW;
        self.text(label, theme::TEXT, Point::new(-10.0, y), Align::End, LABEL_WIDTH);
        y
    }

    /// Says below the chart what each limit left out, and whether anything is drawn faint.
    fn finish(mut self, limits: &[(usize, usize, &str)], has_bounds: bool) -> Scene {
        let cut = limits.iter().filter(|(count, most, _)| count > most);
        let mut notes: Vec<_> =
            cut.map(|(count, most, what)| format!("{most} of {count} {what} shown.")).collect();
        notes.extend(has_bounds.then(|| "Faint: the facts allow any value here.".into()));
        notes.extend(self.scene.items.is_empty().then(|| "None".into()));
        self.scene.fit(0.0);
        let corner = Point::new(self.scene.bounds.x, self.scene.bounds.bottom() + 16.0);
        if !notes.is_empty() {
            self.text(&notes.join(" "), theme::FAINT_TEXT, corner, Align::Start, 2.0 * WIDTH);
        }
        self.scene.fit(14.0);
        self.scene.bounds.width = self.scene.bounds.width.max(WIDTH + 100.0);
        self.scene
    }
}

impl Plot<'_> {
    fn sheet(&self, title: String) -> Sheet<'_> {
        Sheet { art: self.0, scene: Scene::new(title, Rect::default()) }
    }

    pub(crate) fn bars(&self, title: String, bars: Vec<Bar>, unit: Unit) -> Scene {
        let (mut sheet, shown) = (self.sheet(title), &bars[..bars.len().min(MAX_ROWS)]);
        let range = unit.range(shown.iter().map(|it| it.value));
        let x = |number: f64| along(range, number) * WIDTH * 0.7;
        for (row, Bar { label, value, series }) in shown.iter().enumerate() {
            let (y, colour) = (sheet.row(row, label), theme::series(*series));
            let span =
                |a: f32, b: f32| Figure::rect(Rect::new(a.min(b), y - 9.0, (a - b).abs(), 18.0));
            let certain = 0f64.max(value.low).min(value.high);
            sheet.scene.add(span(0.0, x(range.high)).filled(theme::PANEL));
            sheet.scene.add(span(x(value.low), x(value.high)).filled(colour.faded(0.35)));
            sheet.scene.add(span(x(0.0), x(certain)).filled(colour));
            let after = Point::new(x(range.high) + 10.0, y);
            sheet.text(&unit.text(*value), theme::TEXT, after, Align::Start, WIDTH);
        }
        let has_bounds = shown.iter().any(|it| it.value.exact().is_none());
        sheet.finish(&[(bars.len(), MAX_ROWS, "rows")], has_bounds)
    }

    pub(crate) fn grid(
        &self,
        title: String,
        columns: &[String],
        rows: &[Series],
        unit: Unit,
    ) -> Scene {
        const CELL: f32 = 150.0;
        let mut sheet = self.sheet(title);
        let range = unit.range(rows.iter().flat_map(|it| it.1.iter().copied()));
        let centre = |column: usize, y: f32| Point::new((column as f32 + 0.5) * CELL, y);
        let font = Font::new(14.0, theme::FAINT_TEXT);
        for (column, name) in columns.iter().enumerate().take(MAX_COLUMNS) {
            let name = self.0.paragraph(name, &font, Wrap { width: CELL - 6.0, lines: 3 });
            sheet.scene.add(Label::new(name, centre(column, -16.0), Align::Centre, Align::End));
        }
        for (row, (label, values)) in rows.iter().enumerate().take(MAX_ROWS) {
            let y = sheet.row(row, label);
            for (column, &value) in values.iter().enumerate().take(MAX_COLUMNS) {
                let shade = theme::series(0).faded(0.08 + 0.6 * along(range, value.low));
                let cell = Rect::around(centre(column, y), CELL - 2.0, ROW - 2.0);
                sheet.scene.add(Figure::rect(cell).filled(shade));
                sheet.text(&unit.text(value), theme::TEXT, centre(column, y), Align::Centre, CELL);
            }
        }
        let limits = [(rows.len(), MAX_ROWS, "rows"), (columns.len(), MAX_COLUMNS, "columns")];
        sheet.finish(&limits, false)
    }

    /// `marked` are positions to draw a rule at, with their names.
    pub(crate) fn lines(
        &self,
        title: String,
        (axis, positions): (&str, &[f64]),
        series: &[Series],
        marked: &[(f64, String)],
        unit: Unit,
    ) -> Scene {
        let (mut sheet, shown) = (self.sheet(title), &series[..series.len().min(MAX_LINES)]);
        let across = positions.iter().copied().map(Interval::point).reduce(Interval::hull);
        let across = across.unwrap_or(Interval::point(0.0));
        let up = unit.range(shown.iter().flat_map(|it| it.1.iter().copied()));
        let point =
            |x: f64, y: f64| Point::new(along(across, x) * WIDTH, (1.0 - along(up, y)) * HEIGHT);
        for y in ticks(up) {
            let (left, right) = (point(across.low, y), point(across.high, y));
            sheet.scene.add(Figure::line(vec![left, right]).stroked(theme::PANEL, 1.0));
            sheet.text(
                &unit.number(y),
                theme::FAINT_TEXT,
                left.moved(-8.0, 0.0),
                Align::End,
                WIDTH,
            );
        }
        for x in ticks(across) {
            let foot = point(x, up.low);
            sheet
                .scene
                .add(Figure::line(vec![foot, foot.moved(0.0, 5.0)]).stroked(theme::BORDER, 1.0));
            let (label, below) = (Unit::Plain.number(x), foot.moved(0.0, 16.0));
            sheet.text(&label, theme::FAINT_TEXT, below, Align::Centre, WIDTH);
        }
        sheet.text(axis, theme::TEXT, Point::new(WIDTH / 2.0, HEIGHT + 38.0), Align::Centre, WIDTH);
        // Where the last name on each of two levels ends. A name with no room is left out.
        let mut taken = [f32::MIN; 2];
        for (x, name) in marked {
            let (top, reach) = (point(*x, up.high), name.len() as f32 * 4.5);
            let rule = Figure::line(vec![point(*x, up.low), top]);
            sheet.scene.add(rule.stroked(theme::HIGHLIGHT, 1.0).dashed(4.0, 4.0));
            if let Some(level) = taken.iter().position(|&end| end < top.x - reach) {
                taken[level] = top.x + reach;
                let above = top.moved(0.0, -16.0 * (level + 1) as f32);
                sheet.text(name, theme::HIGHLIGHT, above, Align::Centre, WIDTH);
            }
        }
        let mut has_bounds = false;
        for (number, (id, values)) in shown.iter().enumerate() {
            // Lines that coincide share the first one's colour, since only one of them can show.
            let first = shown.iter().position(|it| it.1 == *values).unwrap_or(number);
            let (colour, legend) = (theme::series(first), 8.0 + number as f32 * 22.0);
            sheet.text(id, colour, Point::new(WIDTH + 16.0, legend), Align::Start, 320.0);
            if first < number {
                continue;
            }
            let edge = |end: fn(&Interval) -> f64| {
                positions.iter().zip(values).map(move |(&x, y)| point(x, end(y)))
            };
            let (lows, highs) = (|| edge(|it| it.low), || edge(|it| it.high));
            if values.iter().all(|it| it.exact().is_some()) {
                sheet.scene.add(Figure::line(lows().collect()).stroked(colour, 2.0));
            } else {
                let band = Figure::polygon(highs().chain(lows().rev()).collect());
                sheet.scene.add(band.filled(colour.faded(0.25)).stroked(colour, 1.0));
                has_bounds = true;
            }
        }
        sheet.finish(&[(series.len(), MAX_LINES, "lines")], has_bounds)
    }
}
