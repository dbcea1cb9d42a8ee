use gantry_runtime::gantry_agent;

#[gantry_agent(toml = r#"
[agent]
name = "demo"

[model]
provider = "openai"
name = "gpt-6.2-sol"
"#)]
struct Demo;

fn main() {
    let _ = Demo.agent().run(());
}
