//! Definitions that would leak a key, or hand a web page a shell.

use super::codes;

codes! {
    Error;

    KEY_IN_FILE = "G401" "A key is written into the file"
    why "definitions are committed, shared and compiled into programs; replace a key that has been in one"
    example r#"

[model]
provider = "anthropic"
name = "claude-sonnet-5-6"
-api_key = "my-key"
+api_key_env = "MY_KEY"
"#

    SECRET_WITHOUT_DESTINATION = "G402" "A secret has no destination"
    why "a secret is filled in only where its table says, so that a page cannot talk the model into sending it elsewhere"
    example r#"

[perception.app]
kind = "web_page"

[tools.browser]
web_page = "app"

[secrets.password]
env = "APP_PASSWORD"
+origins = ["https://app.example.com"]
"#

    KEY_OVER_HTTP = "G403" "A key is sent over plain HTTP"
    why "anyone on the network between could read it"
    example r#"

[model]
provider = "anthropic"
name = "claude-sonnet-5-6"
-base_url = "http://gateway.example.com"
+base_url = "https://gateway.example.com"
"#

    EXPOSED_SHELL = "G404" "Web pages could drive a powerful shell"
    why "text on a page can steer the model, and so could run commands that send your data away"
    example r#"

[perception.app]
kind = "web_page"

[tools.shell]
network = true
+
+[approval]
+require = ["shell_run"]
"#
}
