//! The JSON Schemas of a definition and of a flow, for editors.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

use crate::{Definition, Flow};

/// The JSON Schema of a definition, with hover text for every key.
pub fn definition() -> Value {
    of::<Definition>()
}

/// The JSON Schema of a flow.
pub fn flow() -> Value {
    of::<Flow>()
}

fn of<T: JsonSchema>() -> Value {
    // Draft 7 is the newest that the common TOML language servers read.
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let generator = settings
        .with_transform(RecursiveTransform(fit_to_toml))
        .into_generator();
    generator.into_root_schema_for::<T>().to_value()
}

/// TOML has no null: an optional key is simply left out.
fn fit_to_toml(schema: &mut Schema) {
    let Some(keywords) = schema.as_object_mut() else {
        return;
    };
    if let Some(Value::Array(mut choices)) = keywords.shift_remove("anyOf")
        && let Value::Object(present) = choices.swap_remove(0)
    {
        for (keyword, value) in present {
            keywords.entry(keyword).or_insert(value);
        }
    }
    if let Some(Value::Array(types)) = keywords.get_mut("type") {
        types.retain(|name| name != "null");
        if let [only] = types.as_slice() {
            keywords["type"] = only.clone();
        }
    }
    if keywords
        .get("default")
        .is_some_and(|value| value.is_null() || value.is_object() || *value == json!([]))
    {
        keywords.shift_remove("default");
    }
    if let Some(Value::String(text)) = keywords.get_mut("description") {
        *text = text.replace('\n', " ");
    }
}
