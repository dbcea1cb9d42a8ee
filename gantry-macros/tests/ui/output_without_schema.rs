use gantry_runtime::gantry_agent;

#[gantry_agent(toml = r#"
[agent]
name = "demo"
"#, output = Reply)]
struct Demo;

struct Reply;

fn main() {}
