use gantry_runtime::gantry_agent;

#[gantry_agent(toml = r#"
[agent]
name = "demo"

[perception.screen]
kind = "desktop_screen"

[tools.mcp.notes]
command = "notes-server"
"#)]
struct Demo;

fn main() {
    let _ = Demo.agent().run(());
}
