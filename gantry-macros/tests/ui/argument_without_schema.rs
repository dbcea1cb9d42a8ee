use gantry_runtime::gantry_agent;

#[gantry_agent(toml = r#"
[agent]
name = "demo"
"#)]
impl Demo {
    /// Look up an order.
    #[tool]
    async fn order(&self, _id: OrderId) {}
}

struct Demo;

struct OrderId;

fn main() {}
