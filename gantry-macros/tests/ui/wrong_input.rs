use gantry_runtime::gantry_agent;

#[gantry_agent(toml = r#"
[agent]
name = "demo"
task = "Count to {limit}."

[inputs]
limit = "integer"
"#)]
struct Demo;

fn main() {
    let _ = DemoInputs { limit: "ten" };
}
