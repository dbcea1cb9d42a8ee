//! The built-in tools, as data. The JSON Schemas sent to a model and the checks on a flow's
//! arguments both come from here.
//!
//! Each family has `ALL`, its every tool, and `is_offered` if its settings can leave some out.

pub mod browser;
pub mod core;
pub mod desktop;
pub mod files;
pub mod lenses;
pub mod shell;

use serde_json::{Map, Value, json};

use crate::Definition;

/// A built-in tool.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tool {
    /// The name that the model calls.
    pub name: &'static str,
    /// What the model is told.
    pub description: &'static str,
    /// What a call does.
    pub effect: Effect,
    /// It gets `{{name}}` as written, and decides itself where a secret may go.
    pub fills_secrets: bool,
    /// It keeps its results to a size of its own, so `max_result_chars` does not apply.
    pub caps_itself: bool,
    own_params: &'static [Param],
    takes_lens_id: bool,
}

/// What a call does to the thing that the agent works on. Recording, resuming and lenses go by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Changes nothing, and only helps a model find its way: a recorded flow leaves it out.
    Orients,
    /// Changes nothing, and its result may hold an answer.
    Reads,
    /// Sends no input, but the view may differ afterwards.
    Watches,
    /// Moves the pointer or the view, and leaves nothing behind.
    Points,
    /// Replaces the page, whatever was on it.
    Opens,
    /// Changes only a page's unsaved state, so it is safe to repeat.
    Fills,
    /// Anything else. It is never repeated.
    Acts,
}

impl Effect {
    /// The effect of the tool of this name. One that is not built in may do anything.
    pub fn of(tool: &str) -> Self {
        find(tool).map_or(Self::Acts, |(_, tool)| tool.effect)
    }

    /// Whether there is nothing new to observe after a call.
    pub fn is_read_only(self) -> bool {
        matches!(self, Self::Orients | Self::Reads)
    }
}

/// One argument of a tool.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Param {
    /// Its key.
    pub name: &'static str,
    /// Its type.
    pub ty: Type,
    /// Whether a call must give it.
    pub required: bool,
    /// What the model is told; empty where the name says it all.
    pub description: &'static str,
}

/// The type of an argument.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    /// Text.
    String,
    /// A whole number.
    Integer,
    /// A whole number from the first bound to the second, both included.
    Between(i64, i64),
    /// Any number.
    Number,
    /// True or false.
    Boolean,
    /// One of these words.
    OneOf(&'static [&'static str]),
    /// A list.
    List(&'static Type),
    /// An object with these keys.
    Object(&'static [Param]),
}

const LENS_ID: Param = Param::optional("lensId", Type::String, "");

impl Tool {
    /// Describes a tool that [acts](Effect::Acts).
    pub const fn new(
        name: &'static str,
        description: &'static str,
        params: &'static [Param],
    ) -> Self {
        Self {
            name,
            description,
            effect: Effect::Acts,
            fills_secrets: false,
            caps_itself: false,
            own_params: params,
            takes_lens_id: false,
        }
    }

    /// Gives it a milder effect.
    #[must_use]
    pub const fn with(mut self, effect: Effect) -> Self {
        self.effect = effect;
        self
    }

    /// Sets [`Tool::fills_secrets`].
    #[must_use]
    pub const fn filling_secrets(mut self) -> Self {
        self.fills_secrets = true;
        self
    }

    /// Sets [`Tool::caps_itself`].
    #[must_use]
    pub const fn capping_itself(mut self) -> Self {
        self.caps_itself = true;
        self
    }

    /// Marks an action that also takes `lensId` when the definition has `[tools.lenses]`.
    #[must_use]
    pub const fn guarded(mut self) -> Self {
        self.takes_lens_id = true;
        self
    }

    /// Its arguments.
    pub fn params(&self) -> impl Iterator<Item = &'static Param> + use<> {
        self.own_params
            .iter()
            .chain(self.takes_lens_id.then_some(&LENS_ID))
    }

    /// The JSON Schema of its arguments, with nothing that a model does not need.
    pub fn schema(&self) -> Value {
        object_schema(self.params())
    }
}

impl Param {
    /// An argument that every call gives.
    pub const fn required(name: &'static str, ty: Type, description: &'static str) -> Self {
        Self {
            name,
            ty,
            required: true,
            description,
        }
    }

    /// An argument that a call may leave out.
    pub const fn optional(name: &'static str, ty: Type, description: &'static str) -> Self {
        Self {
            name,
            ty,
            required: false,
            description,
        }
    }
}

impl Type {
    fn schema(self) -> Value {
        match self {
            Self::String => json!({ "type": "string" }),
            Self::Integer => json!({ "type": "integer" }),
            Self::Between(min, max) => json!({ "type": "integer", "minimum": min, "maximum": max }),
            Self::Number => json!({ "type": "number" }),
            Self::Boolean => json!({ "type": "boolean" }),
            Self::OneOf(words) => json!({ "type": "string", "enum": words }),
            Self::List(item) => json!({ "type": "array", "items": item.schema() }),
            Self::Object(params) => object_schema(params.iter()),
        }
    }
}

fn object_schema(params: impl Iterator<Item = &'static Param>) -> Value {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for param in params {
        let mut schema = param.ty.schema();
        if !param.description.is_empty() {
            schema["description"] = param.description.into();
        }
        properties.insert(param.name.to_owned(), schema);
        if param.required {
            required.push(param.name);
        }
    }
    let mut schema = json!({ "type": "object", "properties": properties });
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    schema
}

/// A group of built-in tools that one table turns on and one toolset runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// `[tools.browser]`.
    Browser,
    /// `[tools.desktop]`.
    Desktop,
    /// `[tools.lenses]`.
    Lenses,
    /// `[tools.shell]`.
    Shell,
    /// `[tools.files]`.
    Files,
    /// The loop's own tools, which need no table.
    Core,
}

impl Family {
    /// Every family, in the order that their tools are offered.
    pub const ALL: [Self; 6] = [
        Self::Browser,
        Self::Desktop,
        Self::Lenses,
        Self::Shell,
        Self::Files,
        Self::Core,
    ];

    /// The family that has a tool of this name, whether or not a definition turns it on. No other
    /// tool may have such a name.
    pub fn of(tool: &str) -> Option<Self> {
        find(tool).map(|(family, _)| family)
    }

    /// Every tool of the family.
    pub fn all(self) -> &'static [Tool] {
        match self {
            Self::Browser => browser::ALL,
            Self::Desktop => desktop::ALL,
            Self::Lenses => lenses::ALL,
            Self::Shell => shell::ALL,
            Self::Files => files::ALL,
            Self::Core => core::ALL,
        }
    }

    /// The key under `[tools]` that turns the family on. The loop's own tools have none.
    pub fn table(self) -> Option<&'static str> {
        match self {
            Self::Browser => Some("browser"),
            Self::Desktop => Some("desktop"),
            Self::Lenses => Some("lenses"),
            Self::Shell => Some("shell"),
            Self::Files => Some("files"),
            Self::Core => None,
        }
    }

    /// The tools of this family that a definition has; none if it lacks the table.
    pub fn tools(self, definition: &Definition) -> Vec<Tool> {
        let tables = &definition.tools;
        let is_offered = |tool: &&Tool| match self {
            Self::Browser => tables.browser.is_some() && browser::is_offered(tool, definition),
            Self::Desktop => tables.desktop.is_some(),
            Self::Lenses => tables.lenses.is_some(),
            Self::Shell => tables.shell.is_some(),
            Self::Files => tables.files.is_some() && files::is_offered(tool, definition),
            Self::Core => core::is_offered(tool, definition),
        };
        let offer = |tool: &Tool| Tool {
            takes_lens_id: tool.takes_lens_id && tables.lenses.is_some(),
            ..*tool
        };
        self.all().iter().filter(is_offered).map(offer).collect()
    }
}

fn find(name: &str) -> Option<(Family, &'static Tool)> {
    Family::ALL.into_iter().find_map(|family| {
        let tool = family.all().iter().find(|tool| tool.name == name)?;
        Some((family, tool))
    })
}

/// Every built-in tool that a definition has.
pub fn builtin_tools(definition: &Definition) -> Vec<Tool> {
    Family::ALL
        .into_iter()
        .flat_map(|family| family.tools(definition))
        .collect()
}
