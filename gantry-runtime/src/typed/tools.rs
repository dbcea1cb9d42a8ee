//! Rust functions as tools.

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::{BoxError, ToolContext, ToolError, ToolOutput, ToolSpec, Toolset, parse_arguments};

/// A type that a model can write: a tool's argument, or an agent's answer.
#[diagnostic::on_unimplemented(
    message = "a model cannot write a value of type `{Self}`",
    label = "has no JSON Schema, or cannot be read from JSON",
    note = "add `#[derive(serde::Deserialize, schemars::JsonSchema)]` to `{Self}`"
)]
pub trait Structured: DeserializeOwned + JsonSchema {}

#[diagnostic::do_not_recommend]
impl<T: DeserializeOwned + JsonSchema> Structured for T {}

/// A function marked [`#[gantry_tool]`](crate::gantry_tool), named as a type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tool",
    note = "mark the function `#[gantry_tool]`"
)]
pub trait FreeTool {
    /// Whether every call waits for approval.
    const DESTRUCTIVE: bool;

    /// For the macros' expansions. Not public API.
    #[doc(hidden)]
    fn __tool() -> RustTool;
}

/// Tools written in Rust. Give one to [`GantryEngine::toolset`](crate::GantryEngine::toolset) to
/// use `#[gantry_tool]` functions with a definition that is loaded at run time.
#[derive(Default)]
#[must_use]
pub struct RustTools(Vec<RustTool>);

impl RustTools {
    /// No tools yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a `#[gantry_tool]` function: `.with::<add>()`.
    pub fn with<F: FreeTool>(mut self) -> Self {
        self.0.push(F::__tool());
        self
    }

    /// For the macros' expansions. Not public API.
    #[doc(hidden)]
    pub fn __of(tools: Vec<RustTool>) -> Self {
        Self(tools)
    }
}

#[async_trait]
impl Toolset for RustTools {
    async fn tools(&self) -> Result<Vec<ToolSpec>, BoxError> {
        Ok(self.0.iter().map(|tool| tool.spec.clone()).collect())
    }

    async fn call(
        &self,
        name: &str,
        arguments: Value,
        _: &ToolContext<'_>,
    ) -> Result<ToolOutput, ToolError> {
        let tool = self.0.iter().find(|tool| tool.spec.name == name);
        let tool = tool.ok_or_else(|| ToolError::unknown(name))?;
        tool.spec.check_names(&arguments)?;
        (tool.run)(parse_arguments(arguments)?).await
    }
}

type Arguments = Map<String, Value>;
type Called = Result<ToolOutput, ToolError>;

/// One tool, and the function that runs it.
pub struct RustTool {
    spec: ToolSpec,
    run: Box<dyn Fn(Arguments) -> BoxFuture<'static, Called> + Send + Sync>,
}

impl RustTool {
    /// The checker knew the tool by the name that it was imported under.
    #[must_use]
    pub fn named(mut self, name: &str) -> Self {
        name.clone_into(&mut self.spec.name);
        self
    }
}

/// Gathers the schema of a tool's arguments.
pub struct Signature {
    generator: SchemaGenerator,
    properties: Map<String, Value>,
    required: Vec<&'static str>,
}

impl Default for Signature {
    fn default() -> Self {
        // Some providers do not follow `$ref`, so only a recursive type is left as one.
        let settings =
            SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
        Self {
            generator: settings.into_generator(),
            properties: Map::new(),
            required: Vec::new(),
        }
    }
}

impl Signature {
    /// Adds an argument, and gives the function that reads it from a call. Only this has the
    /// bound, so that a type which misses it is reported once.
    pub fn param<T: Structured>(&mut self, name: &'static str, doc: &str) -> Reader<T> {
        let mut schema = self.generator.subschema_for::<T>();
        if !doc.is_empty() {
            schema.insert("description".into(), doc.into());
        }
        self.properties.insert(name.into(), schema.to_value());
        if T::deserialize(Value::Null).is_err() {
            self.required.push(name);
        }
        Reader {
            name,
            read: serde_path_to_error::deserialize,
        }
    }

    /// The tool that takes these arguments.
    pub fn tool<F>(
        mut self,
        name: &str,
        description: &str,
        destructive: bool,
        run: impl Fn(Arguments) -> F + Send + Sync + 'static,
    ) -> RustTool
    where
        F: Future<Output = Called> + Send + 'static,
    {
        let mut schema = json!({ "type": "object", "properties": self.properties });
        if !self.required.is_empty() {
            schema["required"] = self.required.into();
        }
        if !self.generator.definitions().is_empty() {
            schema["$defs"] = self.generator.take_definitions(true).into();
        }
        let spec = ToolSpec {
            destructive,
            ..ToolSpec::new(name, description, schema)
        };
        RustTool {
            spec,
            run: Box::new(move |arguments| Box::pin(run(arguments))),
        }
    }
}

pub struct Reader<T> {
    name: &'static str,
    read: fn(Value) -> Result<T, serde_path_to_error::Error<serde_json::Error>>,
}

impl<T> Clone for Reader<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Reader<T> {}

impl<T> Reader<T> {
    pub fn read(self, arguments: &Arguments) -> Result<T, ToolError> {
        let (name, given) = (self.name, arguments.get(self.name));
        (self.read)(given.cloned().unwrap_or_default()).map_err(|error| match given {
            Some(_) => ToolError::new(format!("bad arguments: {name}: {error}")),
            None => ToolError::new(format!("bad arguments: missing field `{name}`")),
        })
    }
}

/// Runs a synchronous tool or source off the executor's threads.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work)
        .await
        .map_err(tokio::task::JoinError::try_into_panic)
    {
        Ok(result) => result,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // Only a runtime that is shutting down cancels the task, and it drops this future next.
        Err(Err(_)) => std::future::pending().await,
    }
}
