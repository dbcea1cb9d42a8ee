struct Order;

/// Look up an order.
#[gantry_runtime::gantry_tool]
fn order() -> Result<Order, String> {
    Ok(Order)
}

fn main() {}
