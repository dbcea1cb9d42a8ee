//! Serves the demo shop, and has a compiled agent place an order in it: by following its flow, or,
//! given `PROVIDER:NAME` as the argument, by asking that model.

use anyhow::{Context as _, Result, ensure};
use gantry_demo::{PORT, Shop};
use gantry_runtime::{Content, Event, EventKind, GantryEngine, escape_controls, gantry_agent};

#[gantry_agent("../../agents/orders.toml")]
struct Orders;

#[tokio::main]
async fn main() -> Result<()> {
    let password = std::env::var("SHOP_PASSWORD").context("set SHOP_PASSWORD to any password")?;
    let shop = Shop::serve(PORT, &password)
        .with_context(|| format!("cannot serve the shop on port {PORT}"))?;
    eprintln!("The shop is open at {}.", shop.url());

    let model = std::env::args().nth(1);
    let mut agent = Orders.agent().on_event(show);
    if let Some(model) = &model {
        agent = agent
            .with_model(model)?
            .configure(GantryEngine::without_flow);
    }
    let inputs = OrdersInputs {
        customer: "Harbour Cafe".into(),
        product: "Paper cups".into(),
        quantity: 250,
    };
    let outcome = agent.run(inputs).await?;

    let (answer, orders) = (outcome.answer?, shop.orders());
    let placed = matches!(&orders[..], [order] if answer.contains(&order.number)
        && (order.customer, order.product, order.quantity) == ("Harbour Cafe", "Paper cups", 250));
    ensure!(
        placed,
        "the agent answered {answer:?}, but the shop's books hold {orders:?}"
    );

    let means = model.map_or("followed its flow, with no model".into(), |model| {
        format!("asked {model}")
    });
    println!("Order number: {}", escape_controls(&answer));
    println!(
        "The agent {means}: {} steps, {} tokens. The shop's books agree.",
        outcome.steps,
        outcome.usage.total()
    );
    Ok(())
}

fn show(event: &Event) {
    let line = match &event.kind {
        EventKind::Calling { call, target } => call.summary(target.as_ref()),
        EventKind::Called { result, .. } if result.is_error => {
            format!("  failed: {}", Content::text_of(&result.content))
        }
        _ => return,
    };
    eprintln!("{:>6.0} ms  {}", event.at_ms, escape_controls(&line));
}
