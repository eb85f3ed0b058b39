//! Where a definition of some kind stands in a file, and what it looks like, as the rule table implies.

use hoi4d_rules::{Block, FileClass, Kind, Scalar, Type};
use hoi4d_syntax::Node;

/// No kind is defined deeper than this.
const MAX_STEPS: usize = 4;

#[derive(Clone, Debug)]
pub(super) struct Route {
    pub(super) class: FileClass,
    /// The blocks around the definition, outermost first.
    pub(super) steps: Vec<Step>,
    pub(super) form: Form,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    /// Absent where the key is a name, such as a decision category's.
    pub(super) key: Option<&'static str>,
    /// The field that holds the block's own id, as a focus tree's does.
    id_field: Option<&'static str>,
    /// Whether the block is itself a definition, which must then exist.
    pub(super) is_definition: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Form {
    /// `id = { body }`
    Keyed,
    /// `id = body`
    KeyedValue,
    /// `key = { field = id  body }`. Some kinds take any key.
    Inner { key: Option<&'static str>, field: &'static str },
    /// `field = id`, at the top of a file.
    Value { field: &'static str },
    /// `id`, in a list.
    Item,
    /// The file's name is the id.
    File,
    /// One line of a file that is not script.
    Row,
}

/// The most usual first.
pub(super) fn routes(kind: Kind) -> Vec<Route> {
    let mut routes = Vec::new();
    for &class in kind.homes() {
        let mut found =
            |steps: &[Step], form| routes.push(Route { class, steps: steps.into(), form });
        match class.contents().and_then(Type::block) {
            Some(block) if block.stem == Some(kind) => found(&[], Form::File),
            Some(block) => search(kind, block, &mut Vec::new(), &mut found),
            None => found(&[], Form::Row),
        }
    }
    routes.retain(|route| route.steps.iter().filter(|step| step.is_named()).count() <= 1);
    routes.sort_by_key(|route| {
        let has_kinds_key =
            matches!(route.form, Form::Inner { key: Some(key), .. } if key == kind.name());
        (!matches!(route.form, Form::Keyed) && !has_kinds_key, route.steps.len())
    });
    routes
}

fn search(
    kind: Kind,
    block: &'static Block,
    steps: &mut Vec<Step>,
    found: &mut dyn FnMut(&[Step], Form),
) {
    let defines = |scalar: &Scalar| scalar.defines().any(|own| own == kind);
    if block.items.as_ref().and_then(|items| items.scalar.as_ref()).is_some_and(defines) {
        found(steps, Form::Item);
    }
    for field in block.fields().filter(|field| field.value.scalar.as_ref().is_some_and(defines)) {
        match steps.split_last() {
            Some((entry, outer)) if !entry.is_definition || entry.id_field == Some(&field.name) => {
                found(outer, Form::Inner { key: entry.key, field: &field.name })
            }
            _ => found(steps, Form::Value { field: &field.name }),
        }
    }
    for (_, value) in block.patterns().filter(|(key, _)| defines(key)) {
        let is_word = value.block().is_none() && value.scalar.is_some();
        found(steps, if is_word { Form::KeyedValue } else { Form::Keyed });
    }
    let is_naming = |scalar: &Scalar| scalar.defines().next().is_some();
    let fields = block.fields().map(|field| (Some(field.name.as_str()), false, &field.value));
    for (key, is_keyed, value) in
        fields.chain(block.patterns().map(|(key, value)| (None, is_naming(key), value)))
    {
        let Some(inner) = value.block().filter(|_| steps.len() < MAX_STEPS) else { continue };
        let id_field = inner
            .fields()
            .find(|field| !is_keyed && field.value.scalar.as_ref().is_some_and(is_naming));
        let id_field = id_field.map(|field| field.name.as_str());
        steps.push(Step { key, id_field, is_definition: is_keyed || id_field.is_some() });
        search(kind, inner, steps, found);
        steps.pop();
    }
}

impl Step {
    /// Whether a caller must say which such block is meant.
    pub(super) fn is_named(self) -> bool {
        self.key.is_none() || self.id_field.is_some()
    }

    /// The blocks of this step inside another, each with its name.
    pub(super) fn blocks<'a>(self, outer: Node<'a>) -> impl Iterator<Item = (Node<'a>, String)> {
        let fitting = outer
            .children()
            .filter(move |child| child.is_block() && self.key.is_none_or(|key| child.key_is(key)));
        fitting.filter_map(move |child| {
            let name = self
                .id_field
                .map_or(child.key().map(|key| key.text()), |field| child.text_of(field));
            Some((child, name?.into_owned()))
        })
    }
}

impl Route {
    pub(super) fn parent_step(&self) -> Option<Step> {
        self.steps.iter().copied().find(|step| step.is_named())
    }

    /// The innermost block on the way that a file has, and how many steps lead to it.
    pub(super) fn follow<'a>(
        &self,
        from: Node<'a>,
        taken: usize,
        parent: &str,
    ) -> (Node<'a>, usize) {
        let blocks = self.steps.get(taken).into_iter().flat_map(|step| {
            step.blocks(from).filter(|(_, name)| !step.is_named() || name == parent)
        });
        blocks
            .map(|(block, _)| self.follow(block, taken + 1, parent))
            .max_by_key(|&(_, depth)| depth)
            .unwrap_or((from, taken))
    }

    /// The names that `parent` could have in a file.
    pub(super) fn parents_in(&self, root: Node<'_>) -> Vec<String> {
        let mut blocks = vec![root];
        for step in &self.steps {
            let (inner, names): (Vec<_>, _) =
                blocks.into_iter().flat_map(|block| step.blocks(block)).unzip();
            if step.is_named() {
                return names;
            }
            blocks = inner;
        }
        Vec::new()
    }
}
