//! The declaration of one tool, and a call to it whose arguments have been accepted.

use std::sync::{Arc, OnceLock};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::arguments::{Problem, conform};
use crate::writing::Terms;
use crate::{Context, INVALID_ARGUMENTS, Object, Reply, ToolError, schema};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    /// May change the mod.
    Write,
}

/// A page of `help` that belongs to a tool.
#[derive(Clone, Copy)]
pub struct Topic {
    pub name: &'static str,
    pub text: &'static str,
}

type Run = Arc<dyn Fn(&Context<'_>, Value) -> Result<Reply, ToolError> + Send + Sync>;

pub struct Tool {
    /// Without the `hoi4_` that the listing adds.
    pub name: &'static str,
    pub family: &'static str,
    /// Says when to use the tool. Every agent pays for it in context.
    pub description: &'static str,
    pub access: Access,
    /// For a writing tool: whether it writes without being told to.
    applies: bool,
    /// Arguments, as JSON, that run on the example mod.
    pub examples: Vec<&'static str>,
    pub topics: Vec<Topic>,
    shorthands: fn(&mut Object),
    ignored: &'static [&'static str],
    make_schema: fn() -> Object,
    schema: OnceLock<Object>,
    run: Run,
}

impl Tool {
    /// The doc comments of `Arguments` describe its fields. The listing shows a field's first
    /// sentence if that is short, and `help` shows all of it.
    pub fn new<Arguments: DeserializeOwned + JsonSchema + 'static>(
        family: &'static str,
        name: &'static str,
        description: &'static str,
        run: fn(&Context<'_>, Arguments) -> Result<Reply, ToolError>,
    ) -> Tool {
        let run = move |context: &Context<'_>, arguments: Value| {
            let typed = serde_json::from_value(arguments);
            run(
                context,
                typed.map_err(|error| ToolError::new(INVALID_ARGUMENTS, error.to_string()))?,
            )
        };
        Tool {
            name,
            family,
            description,
            access: Access::Read,
            applies: false,
            examples: Vec::new(),
            topics: Vec::new(),
            shorthands: |_| {},
            ignored: &[],
            make_schema: schema::exact::<Arguments>,
            schema: OnceLock::new(),
            run: Arc::new(run),
        }
    }

    /// The tool's reply carries a commit, which is made unless the caller asks for a preview. The
    /// tool gains `apply`, `preview`, `expectedRevision` and `requestKey`, and sees none of them.
    pub fn writes(self) -> Tool {
        Tool { access: Access::Write, applies: true, ..self }
    }

    /// The same, but the commit is made only if the caller asks for that.
    pub fn previews(self) -> Tool {
        Tool { applies: false, ..self.writes() }
    }

    pub fn example(mut self, arguments: &'static str) -> Tool {
        self.examples.push(arguments);
        self
    }

    pub fn topic(mut self, name: &'static str, text: &'static str) -> Tool {
        self.topics.push(Topic { name, text });
        self
    }

    /// Rewrites unambiguous shorthands before the arguments are validated.
    pub fn shorthands(self, shorthands: fn(&mut Object)) -> Tool {
        Tool { shorthands, ..self }
    }

    /// Fields, such as `plan.focuses.laneId`, that are accepted and never have an effect. They are
    /// taken out after the shorthands, and the reply lists them as `ignoredArguments`.
    pub fn ignores(self, ignored: &'static [&'static str]) -> Tool {
        Tool { ignored, ..self }
    }

    /// What the arguments are validated against.
    pub fn exact_schema(&self) -> &Object {
        self.schema.get_or_init(|| {
            let mut schema = (self.make_schema)();
            if self.access == Access::Write {
                Terms::declare(&mut schema, self.applies);
            }
            schema
        })
    }

    /// The small, plain schema of the tool list.
    pub fn listed_schema(&self) -> Object {
        schema::listed(self.exact_schema())
    }

    /// Validates arguments, which needs no workspace.
    pub fn prepare(&self, arguments: Value) -> Result<Call<'_>, ToolError> {
        let mut arguments = if arguments.is_null() { Object::new().into() } else { arguments };
        if let Value::Object(fields) = &mut arguments {
            (self.shorthands)(fields);
        }
        let ignored = self.ignored.iter().copied().filter(|path| take(&mut arguments, path));
        let ignored = ignored.collect();
        let problems = conform(&mut arguments, self.exact_schema());
        if !problems.is_empty() {
            return Err(self.with_example(invalid(problems)));
        }
        let named =
            arguments.as_object_mut().and_then(|fields| fields.shift_remove(schema::WORKSPACE_ID));
        let workspace_id = named.and_then(|id| id.as_str().map(String::from));
        Ok(Call { tool: self, workspace_id, arguments, ignored })
    }

    fn with_example(&self, error: ToolError) -> ToolError {
        let example =
            self.examples.first().and_then(|text| serde_json::from_str::<Value>(text).ok());
        match example.filter(|_| error.is(INVALID_ARGUMENTS)) {
            Some(example) => error.with("example", example),
            None => error,
        }
    }
}

/// Removes the field at a dotted path, in each item of any list on the way. Gives whether it was there.
fn take(value: &mut Value, path: &str) -> bool {
    match (value, path.split_once('.')) {
        (Value::Array(items), _) => items.iter_mut().fold(false, |any, it| any | take(it, path)),
        (Value::Object(fields), Some((name, rest))) => {
            fields.get_mut(name).is_some_and(|inner| take(inner, rest))
        }
        (Value::Object(fields), None) => fields.shift_remove(path).is_some_and(|it| !it.is_null()),
        _ => false,
    }
}

fn invalid(mut problems: Vec<Problem>) -> ToolError {
    const SHOWN: usize = 20;
    let more = problems.len().checked_sub(SHOWN).filter(|&more| more > 0);
    problems.truncate(SHOWN);
    let sentences =
        problems.iter().map(ToString::to_string).chain(more.map(|more| format!("and {more} more")));
    ToolError::new(INVALID_ARGUMENTS, sentences.collect::<Vec<_>>().join("; "))
        .with("problems", problems)
}

pub struct Call<'a> {
    pub tool: &'a Tool,
    workspace_id: Option<String>,
    arguments: Value,
    ignored: Vec<&'static str>,
}

impl Call<'_> {
    pub fn workspace_id(&self) -> Option<&str> {
        self.workspace_id.as_deref()
    }

    /// As validated, with shorthands spelled out.
    pub fn arguments(&self) -> &Value {
        &self.arguments
    }

    /// May be repeated on a newer snapshot.
    pub fn run(&self, context: &Context<'_>) -> Result<Reply, ToolError> {
        let mut reply = self.answer(context).map_err(|error| self.tool.with_example(error))?;
        let given = reply.unread.iter().filter(|name| self.arguments.get(name).is_some());
        let ignored: Vec<_> = given.chain(&self.ignored).copied().collect();
        if !ignored.is_empty() {
            reply.data["ignoredArguments"] = ignored.into();
        }
        let roots = context.cited_roots();
        if let Some(data) = reply.data.as_object_mut().filter(|_| !roots.is_empty()) {
            data.insert("roots".into(), roots.into());
        }
        Ok(reply)
    }

    fn answer(&self, context: &Context<'_>) -> Result<Reply, ToolError> {
        let mut arguments = self.arguments.clone();
        if self.tool.access == Access::Read {
            return (self.tool.run)(context, arguments);
        }
        let terms = Terms::take(&mut arguments, self.tool.applies)?;
        terms.check_revision(context)?;
        let mut reply = (self.tool.run)(context, arguments)?;
        let commit = reply.commit.filter(|_| terms.apply);
        reply.commit = commit.map(|it| it.complete(context.snapshot)).transpose()?.flatten();
        reply.data["applied"] = reply.commit.is_some().into();
        Ok(reply)
    }
}
