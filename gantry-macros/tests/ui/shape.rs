use gantry_runtime::gantry_agent;

#[gantry_agent(toml = r#"
[agent]
name = "demo"
max_step = 20
task = "File those of {month}."

[inputs]
month = "string"

[budget]
max_tokens = 0
"#)]
struct Demo;

fn main() {
    // Using the agent adds no further errors.
    let inputs = DemoInputs { month: "May".into() };
    let _ = async { Demo.agent().task("Go.").run(inputs).await.unwrap().answer };
}
