use gantry_runtime::gantry_agent;

#[gantry_agent(toml = r#"
[agent]
name = "demo"

[perception.load]
kind = "custom"
"#)]
impl Demo {
    #[perception]
    fn temperature(&self) -> String {
        String::new()
    }
}

struct Demo;

fn main() {}
