use gantry_runtime::gantry_agent;

#[gantry_agent(toml = r#"
[agent]
name = "demo"
"#)]
impl Demo {
    /// Count.
    #[tool]
    fn count(&mut self) {}
}

struct Demo;

fn main() {}
