//! A checked definition as a Rust expression, so that nothing is parsed at run time.
//!
//! Each struct is taken apart in full, so a new key does not compile until it is listed here. The
//! text is written first and read as tokens once, which is far faster than joining token streams.

use std::path::PathBuf;

use gantry_spec::flow::{Answer, Step, Target};
use gantry_spec::*;
use proc_macro2::TokenStream;
use serde_json::{Map, Value};

/// An expression that expects the names of `gantry_spec` and its `flow` module in scope.
pub fn checked(definition: &Checked) -> TokenStream {
    definition
        .literal()
        .parse()
        .expect("literals are well-formed tokens")
}

trait Literal {
    fn literal(&self) -> String;
}

fn joined(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(",")
}

fn entries<'a, V: Literal + 'a>(
    map: &str,
    entries: impl Iterator<Item = (&'a String, &'a V)>,
) -> String {
    let entries =
        joined(entries.map(|(key, value)| format!("({},{})", key.literal(), value.literal())));
    if entries.is_empty() {
        format!("{map}::new()")
    } else {
        format!("[{entries}].into_iter().collect::<{map}<_, _>>()")
    }
}

macro_rules! as_debug {
    ($($ty:ty),*) => {$(
        impl Literal for $ty {
            fn literal(&self) -> String {
                format!("{self:?}")
            }
        }
    )*};
}

macro_rules! enums {
    ($($name:ident),*) => {$(
        impl Literal for $name {
            fn literal(&self) -> String {
                format!("{}::{self:?}", stringify!($name))
            }
        }
    )*};
}

macro_rules! structs {
    ($($name:ident { $($field:ident)* })*) => {$(
        impl Literal for $name {
            fn literal(&self) -> String {
                let Self { $($field),* } = self;
                let fields: &[String] = &[$(format!("{}:{}", stringify!($field), $field.literal())),*];
                format!("{}{{{}}}", stringify!($name), fields.join(","))
            }
        }
    )*};
}

as_debug!(bool, u32, u64, usize, f64, [u32; 2]);
enums!(
    Effort,
    Fluent,
    Guard,
    GuardPolicy,
    InputType,
    PerceptionMode,
    Provider,
    Salience,
    Sandbox,
    TargetKind,
    VisionMode
);
structs! {
    Definition { agent inputs model budget perception lenses tools secrets approval flow }
    AgentConfig {
        name instructions instructions_file task max_steps max_consecutive_errors perception_mode
        message_window enable_caching flow output_schema max_result_chars
    }
    ModelConfig {
        provider name base_url api_key_env max_tokens context_window vision effort timeout
        max_retries prices
    }
    Prices { input output cache_read cache_write }
    BudgetConfig { max_tokens max_dollars max_seconds }
    WebPageConfig {
        url headless vision_mode viewport allowed_origins profile_dir cdp_url executable args
    }
    DesktopScreenConfig { max_resolution vision_mode monitor }
    DesktopAxTreeConfig { app_name include_screenshot }
    CustomConfig {}
    LensConfig { target maintain guards guard_policy max_envelope_tokens salience }
    LensTarget { kind r#match }
    LensMatch { title_includes url_includes }
    ToolsConfig { browser desktop lenses shell files mcp agents }
    BrowserToolsConfig { web_page files evaluate lens }
    DesktopToolsConfig { sources lens }
    LensToolsConfig {}
    ShellConfig {
        workspace max_output_chars timeout network sandbox readable writable pass_env env
    }
    FilesConfig { workspace read_only }
    McpConfig { command args env pass_env cwd url bearer_token_env allow prefix timeout }
    AgentToolConfig { file description definition }
    SecretConfig { env origins tools }
    ApprovalConfig { require }
    Step { tool target to args expect }
    Target { role name within }
    Answer { after before }
}

impl Literal for Checked {
    fn literal(&self) -> String {
        format!(
            "Checked::__checked_by_macro({},{})",
            Definition::literal(self),
            self.files().to_vec().literal()
        )
    }
}

impl Literal for Flow {
    fn literal(&self) -> String {
        let Self {
            version,
            steps,
            answer,
        } = self;
        let steps = joined(steps.iter().map(|step| format!("||{}", step.literal())));
        format!(
            "Flow{{version:{version},steps:list(&[{steps}]),answer:{}}}",
            answer.literal()
        )
    }
}

impl Literal for SourceConfig {
    fn literal(&self) -> String {
        let (variant, config) = match self {
            Self::WebPage(config) => ("WebPage", config.literal()),
            Self::DesktopScreen(config) => ("DesktopScreen", config.literal()),
            Self::DesktopAxTree(config) => ("DesktopAxTree", config.literal()),
            Self::Custom(config) => ("Custom", config.literal()),
        };
        format!("SourceConfig::{variant}({config})")
    }
}

impl Literal for String {
    fn literal(&self) -> String {
        format!("{self:?}.into()")
    }
}

impl Literal for PathBuf {
    fn literal(&self) -> String {
        self.to_string_lossy().into_owned().literal()
    }
}

impl<T: Literal> Literal for Option<T> {
    fn literal(&self) -> String {
        self.as_ref()
            .map_or("None".into(), |value| format!("Some({})", value.literal()))
    }
}

impl<T: Literal> Literal for Vec<T> {
    fn literal(&self) -> String {
        format!("Vec::from([{}])", joined(self.iter().map(T::literal)))
    }
}

impl<T: Literal> Literal for IndexMap<String, T> {
    fn literal(&self) -> String {
        entries("IndexMap", self.iter())
    }
}

impl Literal for Map<String, Value> {
    fn literal(&self) -> String {
        entries("Map", self.iter())
    }
}

impl Literal for Value {
    fn literal(&self) -> String {
        match self {
            Self::Null => "Value::Null".into(),
            Self::Bool(flag) => format!("Value::Bool({flag})"),
            Self::Number(number) if number.is_f64() => format!("Value::from({number}_f64)"),
            Self::Number(number) if number.is_u64() => format!("Value::from({number}_u64)"),
            Self::Number(number) => format!("Value::from({number}_i64)"),
            Self::String(text) => format!("Value::from({text:?})"),
            Self::Array(items) => format!("Value::Array({})", items.literal()),
            Self::Object(fields) => format!("Value::Object({})", fields.literal()),
        }
    }
}
