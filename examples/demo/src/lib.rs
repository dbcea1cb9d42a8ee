//! The demo shop: sign in, search for a customer, fill in an order, read its number.

mod pages;

use std::collections::HashSet;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::Router;
use axum::extract::{Form, Path, Query, Request, State};
use axum::http::header::{COOKIE, SET_COOKIE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;
use serde::Deserialize;

/// The port that `agents/orders.toml` names.
pub const PORT: u16 = 27615;
/// Who may sign in.
pub const EMAIL: &str = "clerk@example.com";
/// Each customer's name and town.
pub const CUSTOMERS: [(&str, &str); 6] = [
    ("Alder Bakery", "Northgate"),
    ("Birch Boatyard", "Eastwick"),
    ("Cedar Cycles", "Millbrook"),
    ("Harbour Books", "Westport"),
    ("Harbour Cafe", "Southend"),
    ("Harbour Chandlery", "Westport"),
];
/// Each product's name and price in cents.
pub const PRODUCTS: [(&str, u64); 3] =
    [("Paper bags", 12), ("Paper cups", 9), ("Receipt rolls", 85)];

/// An order that was placed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Order {
    /// As the confirmation shows it.
    pub number: String,
    /// The customer's name.
    pub customer: &'static str,
    /// The product's name.
    pub product: &'static str,
    /// How many.
    pub quantity: u32,
    /// The sign-in under which it was placed.
    pub session: String,
}

#[derive(Default)]
struct Books {
    sessions: HashSet<String>,
    orders: Vec<Order>,
}

/// A running shop.
#[derive(Clone)]
pub struct Shop {
    url: String,
    password: String,
    books: Arc<Mutex<Books>>,
}

impl Shop {
    /// Serves a shop on a loopback port, or on any free one for 0, until the runtime ends.
    pub fn serve(port: u16, password: &str) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        listener.set_nonblocking(true)?;
        let shop = Self {
            url: format!("http://{}", listener.local_addr()?),
            password: password.to_owned(),
            books: Arc::default(),
        };
        let routes = Router::new()
            .route("/", get(customers))
            .route("/customers/{id}/order", get(order_form).post(place_order))
            .route("/orders/{number}", get(confirmation))
            .route_layer(middleware::from_fn_with_state(
                shop.clone(),
                require_sign_in,
            ))
            .route(
                "/sign-in",
                get(|| async { pages::sign_in(None) }).post(sign_in),
            )
            .with_state(shop.clone());
        tokio::spawn(
            axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).into_future(),
        );
        Ok(shop)
    }

    /// Serves a shop on a free port and a thread of its own, until the runtime is dropped.
    pub fn in_background(password: &str) -> io::Result<(Self, tokio::runtime::Runtime)> {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()?;
        let shop = runtime.block_on(async { Self::serve(0, password) })?;
        Ok((shop, runtime))
    }

    /// Its address.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Every order so far.
    pub fn orders(&self) -> Vec<Order> {
        self.books().orders.clone()
    }

    fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn session(&self, headers: &HeaderMap) -> Option<String> {
        let mut cookies = headers.get(COOKIE)?.to_str().ok()?.split("; ");
        self.books()
            .sessions
            .get(cookies.find_map(|cookie| cookie.strip_prefix("session="))?)
            .cloned()
    }
}

type Page = Result<Html<String>, StatusCode>;

async fn require_sign_in(State(shop): State<Shop>, request: Request, next: Next) -> Response {
    match shop.session(request.headers()) {
        Some(_) => next.run(request).await,
        None => Redirect::to("/sign-in").into_response(),
    }
}

#[derive(Deserialize)]
struct SignIn {
    email: String,
    password: String,
}

async fn sign_in(State(shop): State<Shop>, Form(form): Form<SignIn>) -> Response {
    if form.email != EMAIL || form.password != shop.password {
        return (
            StatusCode::UNAUTHORIZED,
            pages::sign_in(Some("Wrong email or password.")),
        )
            .into_response();
    }
    let session = format!("{:032x}", fastrand::u128(..));
    let cookie = format!("session={session}; HttpOnly; SameSite=Strict");
    shop.books().sessions.insert(session);
    ([(SET_COOKIE, cookie)], Redirect::to("/")).into_response()
}

#[derive(Deserialize)]
struct Search {
    name: Option<String>,
}

async fn customers(Query(search): Query<Search>) -> Html<String> {
    pages::customers(search.name.as_deref())
}

async fn order_form(Path(id): Path<usize>) -> Page {
    Ok(pages::order_form(
        CUSTOMERS.get(id).ok_or(StatusCode::NOT_FOUND)?.0,
    ))
}

#[derive(Deserialize)]
struct OrderForm {
    product: usize,
    quantity: u32,
}

async fn place_order(
    State(shop): State<Shop>,
    Path(id): Path<usize>,
    headers: HeaderMap,
    Form(form): Form<OrderForm>,
) -> Result<Redirect, StatusCode> {
    let chosen = CUSTOMERS
        .get(id)
        .zip(PRODUCTS.get(form.product))
        .zip(shop.session(&headers));
    let (((customer, _), (product, _)), session) = chosen.ok_or(StatusCode::BAD_REQUEST)?;
    let mut books = shop.books();
    let number = format!("HS-{}", 1001 + books.orders.len());
    let next = Redirect::to(&format!("/orders/{number}"));
    books.orders.push(Order {
        number,
        customer,
        product,
        quantity: form.quantity,
        session,
    });
    Ok(next)
}

async fn confirmation(State(shop): State<Shop>, Path(number): Path<String>) -> Page {
    let books = shop.books();
    books
        .orders
        .iter()
        .rfind(|order| order.number == number)
        .map(pages::confirmation)
        .ok_or(StatusCode::NOT_FOUND)
}
