//! Parts that are each well formed, but do not fit together.

use super::codes;

codes! {
    Error;

    BROWSER_WITHOUT_PAGE = "G101" "Browser tools have no page"
    why "the tools must act on the page that the model sees, or it would click in one browser and look at another"
    example r#"

[perception.app]
kind = "web_page"

[tools.browser]
+web_page = "app"
"#

    UNDECLARED_SOURCE = "G102" "Tools name a source that is not declared"
    why "tools act through a declared source, so that the model sees what they do"
    example r#"

[perception.app]
kind = "web_page"

[tools.browser]
-web_page = "ap"
+web_page = "app"
"#

    WRONG_SOURCE_KIND = "G103" "Tools name a source of another kind"
    why "refs and coordinates mean something only to the kind of source that gave them"
    example r#"

[perception.app]
-kind = "desktop_screen"
+kind = "web_page"

[tools.browser]
web_page = "app"
"#

    DESKTOP_WITHOUT_SOURCE = "G104" "Desktop tools have nothing to see through"
    why "the model would click and type blind"
    example r#"

+[perception.screen]
+kind = "desktop_screen"
+
[tools.desktop]
"#

    NO_TREE = "G105" "A source has no tree, and images are off"
    why "the model would see nothing of this source"
    example r#"
perception_mode = "axtree"

[perception.screen]
-kind = "desktop_screen"
+kind = "desktop_ax_tree"
"#

    NO_IMAGE_SOURCE = "G106" "Vision mode has no source of images"
    why "there would be no screenshot to send"
    example r#"
perception_mode = "vision"

[perception.editor]
kind = "desktop_ax_tree"
+include_screenshot = true
"#

    TEXT_ONLY_MODEL = "G107" "Vision mode has a text-only model"
    why "the provider would refuse every request, or drop its images"
    example r#"
-perception_mode = "vision"
+perception_mode = "axtree"

[model]
provider = "anthropic"
name = "claude-sonnet-5-6"
vision = false

[perception.app]
kind = "web_page"
"#

    SHARED_PROFILE = "G108" "Two pages share a profile"
    why "Chromium locks its profile, so the second browser could not start"
    example r#"

[perception.app]
kind = "web_page"
profile_dir = "profile"

[perception.mail]
kind = "web_page"
-profile_dir = "profile"
+profile_dir = "mail-profile"
"#

    ATTACHED_AND_LAUNCHED = "G109" "Launch options on an attached browser"
    why "a browser that is already running cannot be given launch options"
    example r#"

[perception.app]
kind = "web_page"
cdp_url = "http://127.0.0.1:9222"
-headless = false
"#

    START_NOT_ALLOWED = "G110" "The start URL is not allowed"
    why "the first navigation of every run would be refused"
    example r#"

[perception.app]
kind = "web_page"
url = "https://app.example.com/login"
-allowed_origins = ["https://example.com"]
+allowed_origins = ["https://app.example.com"]
"#

    DUPLICATE_TOOL = "G111" "Two tools have one name"
    why "a call is known by its name alone, so each name means one tool, and those of built-in tools are taken even while they are off"
    example r#"

[tools.files]

[tools.mcp.drive]
command = "drive-server"
allow = ["file_read"]
+prefix = "drive_"
"#

    CUSTOM_SOURCE = "G112" "A custom source and its method do not pair up"
    why "a custom source is observed by calling the `#[perception]` method of the same name"
    example r#"

[perception.load]
kind = "custom"
=== main.rs
#[gantry_agent("agent.toml")]
impl Monitor {
+    #[perception]
    async fn load(&self) -> anyhow::Result<PerceptionResult> {
        read_load().await
    }
}
"#

    MISSING_FEATURE = "G113" "A cargo feature is off"
    why "an agent builds only the drivers that its crate asks for"
    example r#"

[perception.screen]
kind = "desktop_screen"
=== Cargo.toml
[dependencies]
-gantry-runtime = "0.1"
+gantry-runtime = { version = "0.1", features = ["desktop"] }
"#

    NO_PRICES = "G114" "A dollar budget has no prices"
    why "the cost of a run is worked out from the prices in the definition, so the limit could never be reached"
    example r#"

[model]
provider = "anthropic"
name = "claude-sonnet-5-6"
+prices = { input = 2, output = 10 }

[budget]
max_dollars = 0.5
"#

    AGENT_CYCLE = "G115" "Agents call each other in a circle"
    why "each agent is compiled into its caller, so a circle would have no end"
    example r#"

[tools.agents.helper]
file = "helper.toml"
description = "Looks things up."
=== helper.toml
[agent]
name = "helper"
-
-[tools.agents.boss]
-file = "agent.toml"
-description = "Decides."
"#
}
