use gantry_runtime::gantry_agent;

#[gantry_agent(toml = r#"
[agent]
name = "demo"
"#, tools = [add])]
struct Demo;

fn add() {}

fn main() {}
