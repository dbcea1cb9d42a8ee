//! The shop's pages.

use axum::response::Html;
use maud::{DOCTYPE, Markup, html};

use crate::{CUSTOMERS, Order, PRODUCTS};

const STYLE: &str = "body { font: 16px/1.5 sans-serif; max-width: 640px; margin: 32px auto }
    label { display: block; margin: 12px 0 } input, select, button { font: inherit; padding: 6px }
    td, th { padding: 4px 24px 4px 0; text-align: left }";

fn page(heading: &str, body: Markup) -> Html<String> {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head { meta charset="utf-8"; title { "Harbour Supply" } link rel="icon" href="data:,"; style { (STYLE) } }
            body { h1 { (heading) } (body) }
        }
    };
    Html(page.into_string())
}

pub fn sign_in(problem: Option<&str>) -> Html<String> {
    let form = html! {
        @if let Some(problem) = problem { p role="alert" { (problem) } }
        form method="post" {
            label { "Email " input name="email" type="email" required; }
            label { "Password " input name="password" type="password" required; }
            button { "Sign in" }
        }
    };
    page("Order desk", form)
}

/// Matches on the first word, so that a search lists customers with similar names too.
pub fn customers(search: Option<&str>) -> Html<String> {
    let body = html! {
        form { label { "Name " input name="name" type="search" value=[search]; } button { "Search" } }
        @if let Some(search) = search {
            @let word = search.split_whitespace().next().unwrap_or_default().to_lowercase();
            h2 { "Results for " (search) }
            table {
                tr { th { "Customer" } th { "Town" } th {} }
                @for (id, (name, town)) in CUSTOMERS.iter().enumerate() {
                    @if name.to_lowercase().contains(&word) {
                        tr { td { (name) } td { (town) } td { a href={ "/customers/" (id) "/order" } { "New order" } } }
                    }
                }
            }
        }
    };
    page("Customers", body)
}

pub fn order_form(customer: &str) -> Html<String> {
    let form = html! {
        form method="post" {
            label { "Product "
                select name="product" required {
                    option value="" { "Choose" }
                    @for (id, (name, _)) in PRODUCTS.iter().enumerate() { option value=(id) { (name) } }
                }
            }
            label { "Quantity " input name="quantity" type="number" min="1" required; }
            button { "Place order" }
        }
    };
    page(&format!("New order for {customer}"), form)
}

pub fn confirmation(order: &Order) -> Html<String> {
    let price = PRODUCTS
        .iter()
        .find(|(name, _)| *name == order.product)
        .map_or(0, |(_, cents)| *cents);
    let cents = price * u64::from(order.quantity);
    let body = html! {
        table {
            tr { th { "Order number" } td { (order.number) } }
            tr { th { "Customer" } td { (order.customer) } }
            tr { th { "Goods" } td { (order.quantity) " × " (order.product) } }
            tr { th { "Total" } td { (format!("${}.{:02}", cents / 100, cents % 100)) } }
        }
        p { a href="/" { "Back to customers" } }
    };
    page("Order placed", body)
}
