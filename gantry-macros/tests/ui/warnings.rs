// A warning fails the build only when it is denied.
#![deny(warnings)]

use gantry_runtime::gantry_agent;

#[gantry_agent(toml = r#"
[agent]
name = "demo"

[inputs]
month = "string"
"#)]
struct Demo;

#[gantry_agent(toml = "agent.name = 'quiet'\ninputs.month = 'string'")]
#[allow(deprecated)]
struct Quiet;

fn main() {
    let _ = Quiet.agent();
    let _ = Demo.agent();
}
