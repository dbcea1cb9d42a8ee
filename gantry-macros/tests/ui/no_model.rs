use gantry_runtime::gantry_agent;

#[gantry_agent(toml = r#"
[agent]
name = "demo"
task = "Go."
"#)]
struct Demo;

fn main() {
    let _ = async { Demo.agent().run(()).await };
}
