use gantry_runtime::gantry_agent;

#[gantry_agent(toml = r#"
[agent]
name = "demo"

[perception.app]
kind = "web_page"

[tools.browser]
"#)]
struct Demo;

fn main() {
    let _ = Demo.agent().run(());
}
