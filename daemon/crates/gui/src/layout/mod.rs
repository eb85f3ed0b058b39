//! A window in one scenario: each element with its rectangle, its state and its pixels.

mod containers;
pub(crate) mod geometry;
mod leaves;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hashbrown::HashMap;
use hoi4d_eval::Truth;
use hoi4d_index::SourceFile;
use hoi4d_scene::{Art, Font, Item, Point, Rect};
use hoi4d_tool::{ToolError, tidy};
use serde_json::{Value, json};

use crate::GUI_LIMIT;
use crate::binding::{Binding, Role};
use crate::element::{Element, FARTHEST, Type};
use crate::live::{Live, Site, Verdict};
use crate::look::Look;
use crate::scenario::{Scenario, Screen};
use crate::window::Window;

const MAX_ELEMENTS: usize = 20_000;
const MAX_DEPTH: usize = 64;
/// The room that the base game gives a decision category's window, roughly.
const CATEGORY_WIDTH: f32 = 502.0;

pub(crate) struct Layout<'a> {
    pub(crate) screen: Screen,
    /// In drawing order, the window first. Each container comes before what it holds.
    pub(crate) elements: Vec<Laid<'a>>,
    /// Whether the window's rectangle is its place on the screen, and not in an unknown parent.
    pub(crate) is_on_screen: bool,
    /// Whether its scripted GUI's `visible` holds. It is drawn either way.
    pub(crate) is_open: Truth,
    pub(crate) assumed: BTreeMap<String, Value>,
    pub(crate) unresolved: BTreeSet<String>,
    pub(crate) approximated: BTreeSet<String>,
}

pub(crate) struct Laid<'a> {
    pub(crate) element: Arc<Element>,
    pub(crate) file: SourceFile<'a>,
    pub(crate) binding: Option<Binding<'a>>,
    pub(crate) parent: Option<usize>,
    pub(crate) depth: usize,
    pub(crate) row: Option<usize>,
    pub(crate) rect: Rect,
    /// Whether the rectangle rests on no guess.
    pub(crate) is_measured: bool,
    pub(crate) clip: Option<Rect>,
    /// Whether it can be scrolled into view.
    pub(crate) scrolls: bool,
    /// What the scenario says, of it and the containers that hold it.
    pub(crate) visible: Truth,
    pub(crate) enabled: Truth,
    pub(crate) is_shown: bool,
    pub(crate) sprite: Option<(String, Arc<Look>)>,
    pub(crate) frame: Option<f32>,
    pub(crate) text: Option<Written>,
    pub(crate) items: Vec<Item>,
    /// Scrollbars, which are drawn over what it holds.
    pub(crate) overlay: Vec<Item>,
}

pub(crate) struct Written {
    pub(crate) text: String,
    /// Of all its lines, even those that are cut.
    pub(crate) rect: Rect,
    pub(crate) line_count: usize,
    pub(crate) line_height: f32,
    pub(crate) is_exact: bool,
    pub(crate) has_font: bool,
    pub(crate) lacks_key: bool,
}

/// What an element takes from the container that holds it.
#[derive(Clone)]
struct Around<'a> {
    site: Site<'a>,
    file: SourceFile<'a>,
    parent: Option<usize>,
    room: Rect,
    clip: Option<Rect>,
    scrolls: bool,
    is_measured: bool,
}

struct Builder<'a, 'b> {
    window: &'b Window<'a>,
    art: &'b Art<'b>,
    live: Live<'a>,
    screen: Rect,
    elements: Vec<Laid<'a>>,
    approximated: BTreeSet<String>,
    fonts: HashMap<String, Font>,
    /// By name, frame and tone.
    looks: HashMap<(String, Option<u32>, u8), Arc<Look>>,
    /// The scripted GUIs that are attached to each container, by its name in lower case.
    attached: HashMap<String, Vec<Binding<'a>>>,
}

impl<'a> Layout<'a> {
    pub(crate) fn of(
        window: &Window<'a>,
        scenario: &'a Scenario,
        art: &Art<'_>,
    ) -> Result<Layout<'a>, ToolError> {
        let mut attached = HashMap::<_, Vec<_>>::new();
        for binding in &window.bindings {
            if let Some(parent) = window.parent_name(binding) {
                attached.entry(parent.to_ascii_lowercase()).or_default().push(binding.clone());
            }
        }
        let (elements, approximated, fonts, looks) = Default::default();
        let (live, screen) = (Live::new(window, scenario)?, scenario.screen().rect());
        let mut builder =
            Builder { window, art, live, screen, elements, approximated, fonts, looks, attached };
        let site = builder.live.site(window.binding.clone());
        let is_open = builder.open(&site).known;
        let (room, is_on_screen) = builder.room(&window.root.holders, window.own_binding(), 0)?;
        let around = Around {
            site,
            file: window.root.file,
            parent: None,
            room,
            clip: None,
            scrolls: false,
            is_measured: true,
        };
        builder.prepare(&window.root.element, &around.site);
        builder.lay(&window.root.element, &around, true.into())?;
        builder.live.check()?;
        let Builder { live: Live { assumed, unresolved, .. }, elements, approximated, .. } =
            builder;
        let screen = scenario.screen();
        Ok(Layout { screen, elements, is_on_screen, is_open, assumed, unresolved, approximated })
    }

    /// The rectangle around all that is drawn.
    pub(crate) fn extent(&self) -> Option<Rect> {
        let drawn = self.elements.iter().filter(|it| it.is_shown && !it.items.is_empty());
        Rect::enclosing(drawn.filter_map(Laid::seen))
    }

    /// What was modelled, approximated and left open. Lists are cut to `limit`.
    pub(crate) fn fidelity(&self, limit: usize) -> Value {
        let shown = self.elements.iter().filter(|it| it.is_shown);
        let is_exact = |it: &&Laid<'_>| {
            it.is_measured
                && it.visible == Truth::Yes
                && it.text.as_ref().is_none_or(|it| it.is_exact && it.has_font)
        };
        let listed = |all: &BTreeSet<String>| {
            (!all.is_empty()).then(|| all.iter().take(limit).cloned().collect::<Value>())
        };
        let assumed =
            self.assumed.iter().take(2 * limit).map(|(key, it)| (key.clone(), it.clone()));
        tidy(json!({
            "shown": shown.clone().count(),
            "hidden": self.elements.len() - shown.clone().count(),
            "modelled": shown.filter(is_exact).count(),
            "approximated": listed(&self.approximated),
            "assumed": (!self.assumed.is_empty()).then(|| assumed.collect::<Value>()),
            "assumedTotal": (self.assumed.len() > 2 * limit).then_some(self.assumed.len()),
            "unresolved": listed(&self.unresolved),
            "unresolvedTotal": (self.unresolved.len() > limit).then_some(self.unresolved.len()),
        }))
    }

    /// The elements that hold one, innermost first.
    pub(crate) fn holders(&self, laid: &Laid<'a>) -> impl Iterator<Item = &Laid<'a>> {
        let parent = |it: &Laid<'a>| it.parent.map(|at| &self.elements[at]);
        std::iter::successors(parent(laid), move |it| parent(it))
    }
}

impl Laid<'_> {
    /// The text itself for a text box, and otherwise its rectangle.
    pub(crate) fn ink(&self) -> Rect {
        match &self.text {
            Some(text) if self.sprite.is_none() && self.element.is_fixed => {
                text.rect.intersection(self.rect).unwrap_or(text.rect)
            }
            Some(text) if self.sprite.is_none() => text.rect,
            _ => self.rect,
        }
    }

    /// What clipping leaves of that.
    pub(crate) fn seen(&self) -> Option<Rect> {
        let ink = self.ink();
        ink.intersection(self.clip.unwrap_or(ink))
    }

    /// What clipping leaves of its rectangle.
    pub(crate) fn region(&self) -> Option<Rect> {
        self.rect.intersection(self.clip.unwrap_or(self.rect))
    }

    /// Whether it is in a row of a list after the first.
    pub(crate) fn repeats(&self) -> bool {
        self.row.is_some_and(|row| row > 0)
    }

    pub(crate) fn takes_clicks(&self) -> bool {
        let lets_through = self.sprite.as_ref().is_some_and(|it| it.1.lets_clicks_through);
        self.is_shown && !self.element.lets_clicks_through && !lets_through
    }

    pub(crate) fn has_effect(&self) -> bool {
        self.binding.as_ref().is_some_and(|it| it.block(&self.element.name, Role::Click).is_some())
    }
}

impl<'a> Builder<'a, '_> {
    fn open(&mut self, site: &Site<'a>) -> Verdict {
        let visible = site.binding.as_ref().and_then(|it| it.node().get("visible"));
        visible.map_or(true.into(), |block| self.live.decide(block, &site.scopes))
    }

    /// The rectangle in which a window is placed, and whether its place on the screen is known.
    fn room(
        &mut self,
        holders: &[Arc<Element>],
        binding: Option<&Binding<'a>>,
        depth: usize,
    ) -> Result<(Rect, bool), ToolError> {
        let window = self.window;
        let top = holders
            .first()
            .and_then(|top| window.bindings.iter().find(|it| top.is_named(&it.window)));
        let (mut room, mut is_known) = (self.screen, true);
        if let Some(binding) = binding.or(top).filter(|_| depth < MAX_DEPTH) {
            let token = binding.parent_token.as_deref().filter(|it| *it != "top_bar");
            if let Some(mut parent) = window.parent(binding)? {
                parent.holders.push(parent.element);
                (room, is_known) = self.room(&parent.holders, None, depth + 1)?;
            } else if let Some(name) = window.parent_name(binding).or(token) {
                self.approximated.insert(format!("the screen stands in for the parent `{name}`"));
                is_known = false;
            } else if binding.context == "decision_category" {
                (room.width, is_known) = (CATEGORY_WIDTH, false);
            } else {
                is_known =
                    !["mapicon", "diploma", "focus"].iter().any(|it| binding.context.contains(it));
            }
        }
        for holder in holders {
            let rect = geometry::boxed(holder, room, geometry::position(holder, room), self.screen);
            room = geometry::inner(holder, rect);
        }
        Ok((room, is_known))
    }

    /// Runs the triggers before any text is set, so that assumptions go to what is shown, and so
    /// that properties and lists see the temporary variables that triggers set.
    fn prepare(&mut self, root: &Arc<Element>, site: &Site<'a>) {
        let mut open = vec![root];
        while let Some(element) = open.pop() {
            if self.condition(element, Role::Visible, site).holds {
                open.extend(element.children.iter().rev());
            }
        }
        let Some(binding) = &site.binding else { return };
        for handler in binding.handlers.iter().filter(|it| it.role == Role::Enabled) {
            if binding.sets_temporaries(handler) {
                self.live.decide(binding.body(handler), &site.scopes);
            }
        }
    }

    /// Whether an element is visible or enabled.
    fn condition(&mut self, element: &Element, role: Role, site: &Site<'a>) -> Verdict {
        let field = if role == Role::Visible { "visible" } else { "enabled" };
        let given = self.live.given(site, &format!("{}.{field}", element.name));
        let block = site.binding.as_ref().and_then(|it| it.block(&element.name, role));
        match (given, block) {
            (Some(given), _) => {
                Verdict::from(hoi4d_eval::Value::from_json(given).is_set() == Truth::Yes)
            }
            (None, Some(block)) => self.live.decide(block, &site.scopes),
            (None, None) => Verdict::from(role != Role::Visible || !element.is_hidden),
        }
    }

    /// A number that the scenario or a property gives an element. The error means that it is unknown.
    fn property(
        &mut self,
        element: &Element,
        key: &str,
        site: &Site<'a>,
    ) -> Option<Result<f32, ()>> {
        let number = match self.live.given(site, &format!("{}.{key}", element.name)) {
            Some(given) => given.as_f64(),
            None => {
                let block = site.binding.as_ref()?.block(&element.name, Role::Property)?;
                self.live.number(&block.text_of(key)?, site)
            }
        };
        Some(number.map(|it| (it as f32).clamp(-FARTHEST, FARTHEST)).ok_or(()))
    }

    /// Adds an element and all that it holds. `outer` is a further condition for showing it.
    fn lay(
        &mut self,
        element: &Arc<Element>,
        around: &Around<'a>,
        outer: Verdict,
    ) -> Result<(), ToolError> {
        let parent = around.parent.map(|at| &self.elements[at]);
        let depth = parent.map_or(0, |it| it.depth + 1);
        if depth > MAX_DEPTH || self.elements.len() == MAX_ELEMENTS {
            let message = format!("`{}` is too large at `{}`", self.window.name(), element.name);
            return Err(ToolError::new(GUI_LIMIT, message));
        }
        let (above, is_reached) =
            parent.map_or((Truth::Yes, true), |it| (it.visible.clone(), it.is_shown));
        let (site, is_reached) = (&around.site, is_reached && outer.holds);
        // What is hidden anyway may assume nothing.
        let was_assuming = std::mem::replace(&mut self.live.is_assuming, is_reached);
        let mut own = self.condition(element, Role::Visible, site);
        if around.parent.is_none() && element.is_hidden {
            own = true.into();
        }
        self.live.is_assuming &= own.holds;
        let written = geometry::position(element, around.room);
        let [x, y] = ["x", "y"].map(|key| self.property(element, key, site));
        let position = Point::new(
            x.and_then(Result::ok).unwrap_or(written.x),
            y.and_then(Result::ok).unwrap_or(written.y),
        );
        let mut laid = Laid {
            element: element.clone(),
            file: around.file,
            binding: site.binding.clone(),
            parent: around.parent,
            depth,
            row: site.row,
            rect: geometry::boxed(element, around.room, position, self.screen),
            is_measured: around.is_measured && ![x, y].contains(&Some(Err(()))),
            clip: around.clip,
            scrolls: around.scrolls,
            visible: above.and(outer.known).and(own.known),
            enabled: Truth::Yes,
            is_shown: is_reached && own.holds,
            sprite: None,
            frame: None,
            text: None,
            items: Vec::new(),
            overlay: Vec::new(),
        };
        if element.is_rotated {
            self.approximated.insert("`rotation` is not drawn".into());
            laid.is_measured = false;
        }
        match element.kind {
            Type::Text | Type::EditBox => self.text_box(&mut laid, around, position),
            Type::Background | Type::Icon | Type::Button | Type::Checkbox => {
                self.picture(&mut laid, around, position)
            }
            Type::Scrollbar => {
                laid.items = self.scrollbar(Some(element), laid.rect, element.start_share, site)
            }
            Type::Container | Type::Grid | Type::List => {}
        }
        let inside = Around {
            parent: Some(self.elements.len()),
            room: laid.rect,
            is_measured: laid.is_measured,
            ..around.clone()
        };
        self.elements.push(laid);
        match element.kind {
            Type::Container => self.container(element, inside)?,
            Type::Grid | Type::List => self.list(element, inside)?,
            _ => {}
        }
        self.live.is_assuming = was_assuming;
        Ok(())
    }
}
