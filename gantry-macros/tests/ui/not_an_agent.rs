#[gantry_runtime::gantry_agent("agent.toml")]
fn demo() {}

fn main() {}
