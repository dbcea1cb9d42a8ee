use gantry_runtime::gantry_agent;

#[gantry_agent(toml = r#"
[agent]
name = "demo"

[perception.app]
kind = "web_page"

[tools.shell]
network = true
"#)]
struct Demo;

fn main() {}
