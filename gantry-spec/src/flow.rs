//! Flows: known steps that an agent follows with no model call.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::template::{fill, fill_value, sole_input};

/// The version of the flow format that this crate reads and writes.
pub const VERSION: u32 = 1;

/// A list of tool calls whose targets are named by what a person sees.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Flow {
    /// The version of the format.
    #[schemars(range(min = 1, max = VERSION))]
    pub version: u32,
    /// The calls, in order.
    #[serde(default)]
    pub steps: Vec<Step>,
    /// Where the answer stands in the view after the last step.
    pub answer: Option<Answer>,
}

/// One tool call. Its strings may hold `{input}`, and those of `args` also `{{secret}}`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// The tool's name.
    pub tool: String,
    /// The element to act on, which becomes the `ref` argument.
    pub target: Option<Target>,
    /// Where a drag ends, which becomes the `to` argument.
    pub to: Option<Target>,
    /// The other arguments.
    #[serde(default)]
    pub args: Map<String, Value>,
    /// Text that the step's result, or the view after it, must contain.
    #[schemars(length(min = 1))]
    pub expect: Option<String>,
}

/// An element, named by what a person sees. All that is given must hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Target {
    /// Its role, such as `button`.
    pub role: Option<String>,
    /// Its accessible name.
    pub name: Option<String>,
    /// Text of the row or card that encloses it.
    pub within: Option<String>,
}

/// Where the answer stands in the live view.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    /// The text just before the answer.
    #[schemars(length(min = 1))]
    pub after: String,
    /// The text just after it. By default the answer runs to the end of that line's quoted text.
    #[schemars(length(min = 1))]
    pub before: Option<String>,
}

impl Step {
    /// The step with its inputs filled in. Where the tool's JSON `schema` takes no string, an
    /// argument that is exactly `"{input}"` becomes the input's own number or boolean.
    pub fn filled(&self, inputs: &Map<String, Value>, schema: &Value) -> Self {
        let argument = |(key, value): (&String, &Value)| {
            let wanted = &schema["properties"][key]["type"];
            let takes_text = *wanted == "string"
                || wanted
                    .as_array()
                    .is_some_and(|types| types.contains(&"string".into()));
            let typed = value
                .as_str()
                .and_then(sole_input)
                .and_then(|name| inputs.get(name));
            let typed = typed.filter(|_| !takes_text).cloned();
            (
                key.clone(),
                typed.unwrap_or_else(|| fill_value(value, inputs)),
            )
        };
        Self {
            tool: self.tool.clone(),
            target: self.target.as_ref().map(|target| target.filled(inputs)),
            to: self.to.as_ref().map(|target| target.filled(inputs)),
            args: self.args.iter().map(argument).collect(),
            expect: self.expect.as_deref().map(|text| fill(text, inputs)),
        }
    }
}

impl Target {
    /// The target with its inputs filled in.
    pub fn filled(&self, inputs: &Map<String, Value>) -> Self {
        let part = |text: &Option<String>| text.as_deref().map(|text| fill(text, inputs));
        Self {
            role: part(&self.role),
            name: part(&self.name),
            within: part(&self.within),
        }
    }
}

impl Flow {
    /// The flow as a file for people to read and edit: one line for each key of a step.
    pub fn to_toml(&self) -> String {
        let mut text = format!("version = {}\n", self.version);
        for step in &self.steps {
            write_table(&mut text, "[[steps]]", step);
        }
        if let Some(answer) = &self.answer {
            write_table(&mut text, "[answer]", answer);
        }
        text
    }
}

fn write_table(text: &mut String, header: &str, table: &impl Serialize) {
    text.extend(["\n", header, "\n"]);
    let table = serde_json::to_value(table).ok().and_then(to_toml);
    for (key, value) in table.iter().filter_map(toml::Value::as_table).flatten() {
        if key != "args" || value.as_table().is_some_and(|args| !args.is_empty()) {
            text.push_str(&format!("{key} = {value}\n"));
        }
    }
}

/// TOML has no null, so a null is left out, which tools read the same way.
fn to_toml(value: Value) -> Option<toml::Value> {
    Some(match value {
        Value::Null => return None,
        Value::Bool(flag) => flag.into(),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => whole.into(),
            None => number.as_f64()?.into(),
        },
        Value::String(text) => text.into(),
        Value::Array(items) => toml::Value::Array(items.into_iter().filter_map(to_toml).collect()),
        Value::Object(fields) => {
            let fields = fields
                .into_iter()
                .filter_map(|(key, value)| Some((key, to_toml(value)?)));
            toml::Value::Table(fields.collect())
        }
    })
}
