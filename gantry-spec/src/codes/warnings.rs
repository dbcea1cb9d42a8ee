//! What is doubtful, but does not fail the build.

use super::codes;

codes! {
    Warning;

    NO_EFFECT = "G501" "A setting has no effect"
    why "the agent behaves the same without it, which is probably not what was meant"
    example r#"
-enable_caching = true

[model]
provider = "openai"
name = "gpt-6.2-sol"
"#

    UNUSED_INPUT = "G502" "An input is never used"
    why "every run must give it, but nothing says what it is for"
    example r#"
-task = "File the invoices."
+task = "File the invoices for {month}."

[inputs]
month = "string"
"#

    UNUSED_SECRET = "G503" "A secret is never used"
    why "every run must have it set, for nothing"
    example r#"

[perception.app]
kind = "web_page"
+
+[tools.browser]
+web_page = "app"

[secrets.password]
env = "APP_PASSWORD"
origins = ["https://app.example.com"]
"#

    LARGE_OUTPUT = "G504" "Shell output may be very large"
    why "a result stays in the history, and is paid for again at each step"
    example r#"

[tools.shell]
-max_output_chars = 500000
+max_output_chars = 4000
"#

    UNVERIFIED = "G505" "A name cannot be verified"
    why "only Rust code or a running MCP server can supply this name, and this check sees neither"
    example r#"

[tools.mcp.shop]
command = "shop-server"
+allow = ["find_order", "refund_order"]

[approval]
require = ["refund_order"]
"#
}
