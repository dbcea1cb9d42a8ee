use gantry_runtime::gantry_agent;

#[gantry_agent(toml = r#"
[agent]
name = "demo"
"#)]
struct Demo(std::cell::Cell<u32>);

fn main() {}
