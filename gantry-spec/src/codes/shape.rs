//! Mistakes in the form of a file.

use super::codes;

codes! {
    Error;

    SYNTAX = "G001" "The file is not valid TOML"
    why "a definition is a TOML file, and this part of it cannot be read"
    example r#"
-task = Say hello.
+task = "Say hello."
"#

    UNKNOWN_KEY = "G002" "Unknown key or table"
    why "a setting that Gantry does not know would otherwise be silently ignored"
    example r#"
-max_step = 20
+max_steps = 20
"#

    UNKNOWN_VALUE = "G003" "Unknown kind or value"
    why "only a fixed set of words means anything here"
    example r#"

[perception.app]
-kind = "webpage"
+kind = "web_page"
"#

    WRONG_TYPE = "G004" "A value has the wrong type"
    why "values are never converted, since a guess could change what the agent does"
    example r#"
-max_steps = "20"
+max_steps = 20
"#

    OUT_OF_RANGE = "G005" "A value is out of range"
    why "the agent could not work with this value"
    example r#"
-max_steps = 0
+max_steps = 10
"#

    MISSING_KEY = "G006" "A required key is missing"
    why "this has no default that would be right"
    example r#"

[model]
provider = "anthropic"
+name = "claude-sonnet-5-6"
"#

    MALFORMED_URL = "G007" "Malformed URL or origin"
    why "addresses decide where the agent and its secrets go, so they are never guessed"
    example r#"

[perception.app]
kind = "web_page"
-url = "app.example.com"
+url = "https://app.example.com"
"#

    UNREADABLE_FILE = "G008" "A file cannot be read"
    why "the files of an agent are read when it is checked, and those it includes are relative to the definition"
    example r#"
instructions_file = "instructions.md"
=== instructions.md
+You file invoices.
"#

    TOO_LARGE = "G009" "A file is too large or too deeply nested"
    why "the limits lie far above real use, and keep a wrong file from stalling the build"
    example r#"
-output_schema = { const = [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]] }
+output_schema = { type = "array" }
"#

    CONFLICTING_KEYS = "G010" "Two keys exclude each other"
    why "one of the two would have to be ignored"
    example r#"
-instructions = "Be brief."
instructions_file = "instructions.md"
=== instructions.md
You file invoices.
"#

    ILLEGAL_NAME = "G011" "Illegal name"
    why "names are used by model providers, shells and Rust code, and must suit them all"
    example r#"

[tools.mcp.notes]
command = "notes-server"
-allow = ["search notes"]
+allow = ["search_notes"]
"#

    OUTPUT_SCHEMA = "G012" "The output schema is invalid"
    why "no answer could be checked against it"
    example r#"
-output_schema = { type = "text" }
+output_schema = { type = "string" }
"#
}
