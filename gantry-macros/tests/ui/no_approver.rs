use gantry_runtime::{gantry_agent, gantry_tool};

#[gantry_agent(toml = r#"
[agent]
name = "demo"
task = "Go."

[model]
provider = "openai"
name = "gpt-6.2-sol"
"#, tools = [wipe])]
struct Demo;

/// Forget everything.
#[gantry_tool(destructive)]
fn wipe() {}

fn main() {
    let _ = Demo.agent().run(());
}
