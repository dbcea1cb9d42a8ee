//! `[perception.NAME]`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::yes;

/// One thing that the agent sees.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum SourceConfig {
    /// A page in Chromium.
    WebPage(WebPageConfig),
    /// A screenshot of a monitor.
    DesktopScreen(DesktopScreenConfig),
    /// The accessibility tree of a desktop application.
    DesktopAxTree(DesktopAxTreeConfig),
    /// A source written in Rust: the `#[perception]` method of the same name.
    Custom(CustomConfig),
}

impl SourceConfig {
    /// The source's `kind`, as a definition spells it.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::WebPage(_) => "web_page",
            Self::DesktopScreen(_) => "desktop_screen",
            Self::DesktopAxTree(_) => "desktop_ax_tree",
            Self::Custom(_) => "custom",
        }
    }

    /// Whether the source is a page in Chromium.
    pub fn is_web_page(&self) -> bool {
        matches!(self, Self::WebPage(_))
    }

    /// Whether the source looks at the desktop.
    pub fn is_desktop(&self) -> bool {
        matches!(self, Self::DesktopScreen(_) | Self::DesktopAxTree(_))
    }
}

/// A page in Chromium.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WebPageConfig {
    /// The address opened first. By default a blank page.
    pub url: Option<String>,
    /// Set to `false` to show the browser's window.
    #[serde(default = "yes")]
    pub headless: bool,
    /// How large screenshots are.
    #[serde(default)]
    pub vision_mode: VisionMode,
    /// The page's width and height, in CSS pixels.
    #[serde(default = "default_viewport")]
    #[schemars(inner(range(min = 1, max = 16_384)))]
    pub viewport: [u32; 2],
    /// The only origins that may be loaded, such as `"https://app.example.com"`, or `"file://"`
    /// to open local files. By default any `http` or `https` origin.
    #[schemars(length(min = 1))]
    pub allowed_origins: Option<Vec<String>>,
    /// A folder that keeps sign-ins between runs. By default a temporary profile.
    #[schemars(length(min = 1))]
    pub profile_dir: Option<PathBuf>,
    /// Attach to the running browser at this debugging address instead of launching one.
    pub cdp_url: Option<String>,
    /// The Chromium to launch. By default the first one found.
    #[schemars(length(min = 1))]
    pub executable: Option<PathBuf>,
    /// More command-line arguments for Chromium.
    #[serde(default)]
    pub args: Vec<String>,
}

fn default_viewport() -> [u32; 2] {
    [1280, 720]
}

/// A screenshot of a monitor.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DesktopScreenConfig {
    /// The largest width and height of the image. The aspect ratio is kept.
    #[schemars(inner(range(min = 1, max = 16_384)))]
    pub max_resolution: Option<[u32; 2]>,
    /// How large screenshots are.
    #[serde(default)]
    pub vision_mode: VisionMode,
    /// Which monitor, counting from 0. By default the primary one.
    pub monitor: Option<usize>,
}

/// The accessibility tree of a desktop application.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DesktopAxTreeConfig {
    /// The application to read. By default the one that has focus.
    #[schemars(length(min = 1))]
    pub app_name: Option<String>,
    /// Whether a screenshot comes with the tree.
    #[serde(default)]
    pub include_screenshot: bool,
}

/// A source written in Rust: the `#[perception]` method of the same name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CustomConfig {}

/// How large screenshots are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum VisionMode {
    /// Native size.
    #[default]
    High,
    /// At most 1280x720.
    Low,
}

impl VisionMode {
    /// The largest width and height under `low`.
    pub const LOW_RESOLUTION: [u32; 2] = [1280, 720];
}

impl Default for WebPageConfig {
    fn default() -> Self {
        super::defaults()
    }
}
