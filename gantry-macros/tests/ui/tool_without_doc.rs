use gantry_runtime::gantry_agent;

#[gantry_agent(toml = r#"
[agent]
name = "demo"
"#)]
impl Demo {
    #[tool]
    fn order(&self, number: u64) -> u64 {
        number
    }
}

struct Demo;

fn main() {
    let _ = Demo.agent().run(());
}
