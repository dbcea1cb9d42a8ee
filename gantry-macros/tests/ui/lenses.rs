use gantry_runtime::gantry_agent;

#[gantry_agent(toml = r#"
[agent]
name = "demo"

[lenses.shop]
target = { kind = "browser_tab", match = { url_includes = "shop" } }
"#)]
struct Demo;

fn main() {}
