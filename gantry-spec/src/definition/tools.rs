//! `[tools.*]`.

use std::path::PathBuf;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MAX_SECONDS, count, defaults, seconds};
use crate::Checked;

/// What the agent may do. Each table adds a family of tools.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ToolsConfig {
    /// Act on a web page.
    pub browser: Option<BrowserToolsConfig>,
    /// Use the mouse and keyboard.
    pub desktop: Option<DesktopToolsConfig>,
    /// Let the model register, read, forget and list lenses of its own.
    pub lenses: Option<LensToolsConfig>,
    /// Run shell commands.
    pub shell: Option<ShellConfig>,
    /// Read and change files in one folder.
    pub files: Option<FilesConfig>,
    /// Use the tools of MCP servers.
    #[serde(default)]
    pub mcp: IndexMap<String, McpConfig>,
    /// Call other agents, each as a tool with its table's name.
    #[serde(default)]
    pub agents: IndexMap<String, AgentToolConfig>,
}

/// Tools that act on a web page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BrowserToolsConfig {
    /// The `web_page` source to act on, so that the tools act on the page that is perceived.
    pub web_page: String,
    /// The folder where downloads go and uploads may come from. Without it there are neither.
    #[schemars(length(min = 1))]
    pub files: Option<PathBuf>,
    /// Whether the model may run JavaScript in the page, with `browser_evaluate`.
    #[serde(default)]
    pub evaluate: bool,
    /// A `browser_tab` lens that guards every action.
    pub lens: Option<String>,
}

/// Mouse and keyboard tools.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DesktopToolsConfig {
    /// The desktop sources whose refs and coordinates the tools take. By default all of them.
    #[serde(default)]
    #[schemars(length(min = 1))]
    pub sources: Vec<String>,
    /// A `window` lens that guards every action.
    pub lens: Option<String>,
}

/// Lets the model register, read, forget and list lenses of its own. The table has no keys.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LensToolsConfig {}

/// The `shell_run` tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShellConfig {
    /// The folder where commands start, and may write.
    #[serde(default = "current_folder")]
    #[schemars(length(min = 1))]
    pub workspace: PathBuf,
    /// The most characters of output that are kept, half from each end.
    #[serde(default = "count::<2000>")]
    #[schemars(range(min = 1))]
    pub max_output_chars: usize,
    /// How long one command may run, in seconds.
    #[serde(default = "seconds::<30>")]
    #[schemars(range(min = 0.001, max = MAX_SECONDS))]
    pub timeout: f64,
    /// Whether commands may use the network.
    #[serde(default)]
    pub network: bool,
    /// Whether the operating system confines commands.
    #[serde(default)]
    pub sandbox: Sandbox,
    /// More files and folders that commands may read.
    #[serde(default)]
    #[schemars(inner(length(min = 1)))]
    pub readable: Vec<PathBuf>,
    /// More files and folders that commands may write to.
    #[serde(default)]
    #[schemars(inner(length(min = 1)))]
    pub writable: Vec<PathBuf>,
    /// The names of environment variables that commands inherit.
    #[serde(default)]
    pub pass_env: Vec<String>,
    /// Environment variables to set, as `NAME = "value"`. Keys and passwords belong in `[secrets]`.
    #[serde(default)]
    pub env: IndexMap<String, String>,
}

/// Whether the operating system confines shell commands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Sandbox {
    /// Confine them, and refuse to start where that is not possible.
    #[default]
    Auto,
    /// Run them with all the rights of the user.
    None,
}

/// Tools that read and change files in one folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FilesConfig {
    /// The folder that the tools cannot leave.
    #[serde(default = "current_folder")]
    #[schemars(length(min = 1))]
    pub workspace: PathBuf,
    /// Offer only `file_read` and `file_list`.
    #[serde(default)]
    pub read_only: bool,
}

/// An MCP server whose tools the agent may use. Give `command` or `url`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct McpConfig {
    /// The program to start, which speaks MCP on its standard input and output.
    #[schemars(length(min = 1))]
    pub command: Option<String>,
    /// The arguments of `command`.
    #[serde(default)]
    pub args: Vec<String>,
    /// Environment variables to set for `command`, as `NAME = "value"`.
    #[serde(default)]
    pub env: IndexMap<String, String>,
    /// The names of environment variables that `command` inherits, such as the one with its key.
    #[serde(default)]
    pub pass_env: Vec<String>,
    /// The folder where `command` starts. By default the working directory.
    #[schemars(length(min = 1))]
    pub cwd: Option<PathBuf>,
    /// The address of a streamable HTTP server.
    pub url: Option<String>,
    /// The name of the environment variable that holds a bearer token for `url`.
    pub bearer_token_env: Option<String>,
    /// The only tools to offer. By default all that the server has.
    #[schemars(length(min = 1))]
    pub allow: Option<Vec<String>>,
    /// Text put before each tool's name, to avoid a clash. `allow` takes the names without it.
    #[serde(default)]
    pub prefix: String,
    /// How long starting up or one call may take, in seconds.
    #[serde(default = "seconds::<60>")]
    #[schemars(range(min = 0.001, max = MAX_SECONDS))]
    pub timeout: f64,
}

/// Another agent, called as a tool. It draws on its caller's budget.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AgentToolConfig {
    /// The other agent's definition, relative to this one.
    #[schemars(length(min = 1))]
    pub file: PathBuf,
    /// What the model is told that the agent is for.
    #[schemars(length(min = 1))]
    pub description: String,
    /// The contents of `file`: always present in a checked definition.
    #[serde(skip_deserializing)]
    #[schemars(skip)]
    pub definition: Option<Checked>,
}

fn current_folder() -> PathBuf {
    PathBuf::from(".")
}

impl Default for ShellConfig {
    fn default() -> Self {
        defaults()
    }
}

impl Default for FilesConfig {
    fn default() -> Self {
        defaults()
    }
}

impl Default for McpConfig {
    fn default() -> Self {
        defaults()
    }
}
