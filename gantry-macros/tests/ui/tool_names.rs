use gantry_runtime::gantry_agent;

#[gantry_agent(toml = r#"
[agent]
name = "demo"

[tools.shell]
"#)]
impl Demo {
    /// Run.
    #[tool]
    fn shell_run(&self) {}

    /// Measure.
    #[tool]
    fn größe(&self) {}
}

struct Demo;

fn main() {}
