#[gantry_runtime::gantry_agent("agents/nowhere.toml")]
struct Demo;

fn main() {
    let _ = Demo.agent().run(());
}
