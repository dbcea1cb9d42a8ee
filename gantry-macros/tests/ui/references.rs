use gantry_runtime::gantry_agent;

#[gantry_agent(toml = r#"
[agent]
name = "demo"

[approval]
require = ["refund_ordr"]
"#)]
impl Demo {
    /// Pay an order back.
    #[tool]
    fn refund_order(&self) {}
}

struct Demo;

fn main() {}
