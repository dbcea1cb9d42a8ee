//! Names that lead nowhere.

use super::codes;

codes! {
    Error;

    UNKNOWN_TOOL = "G301" "No tool has this name"
    why "an approval, secret or step for a tool that does not exist would never apply"
    example r#"

[tools.shell]

[approval]
-require = ["shell_rnu"]
+require = ["shell_run"]
"#

    UNKNOWN_PLACEHOLDER = "G302" "A placeholder names no input or secret"
    why "the braces would be passed on as they are, with nothing filled in"
    example r#"
-task = "File the invoices for {mnth}."
+task = "File the invoices for {month}."

[inputs]
month = "string"
"#

    FLOW_ARGUMENTS = "G303" "A step does not fit its tool"
    why "the flow would stop at this step, after the earlier ones had taken effect"
    example r#"
flow = "steps.toml"

[perception.app]
kind = "web_page"

[tools.browser]
web_page = "app"
=== steps.toml
version = 1

[[steps]]
tool = "browser_type"
target = { role = "textbox", name = "Search" }
+args = { text = "invoices" }
"#

    UNDECLARED_LENS = "G304" "Tools name a lens that is not declared"
    why "the actions would run without the guards that were meant for them"
    example r#"

[perception.editor]
kind = "desktop_ax_tree"

[tools.desktop]
-lens = "editr"
+lens = "editor"

[lenses.editor]
target = { kind = "window", match = { title_includes = "Mousepad" } }
"#

    SECRET_MISDIRECTED = "G305" "A step uses a secret outside its destinations"
    why "a secret is filled in only where its table says, so this step would be refused"
    example r#"
flow = "steps.toml"

[tools.shell]

[tools.files]

[secrets.token]
env = "DEPLOY_TOKEN"
-tools = ["file_write"]
+tools = ["shell_run"]
=== steps.toml
version = 1

[[steps]]
tool = "shell_run"
args = { command = "./deploy {{token}}" }
"#
}
