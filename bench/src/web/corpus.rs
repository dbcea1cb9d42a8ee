//! Real pages, served on loopback: Rust's and Python's documentation, and MiniWoB++.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::middleware::{self, Next};
use axum::response::{Html, Response};
use axum::routing::{get, post};
use gantry_tests::loopback::Loopback;
use gantry_tests::oracle::rust_docs;
use tower_http::services::ServeDir;

pub const VEC: &str = "rust/std/vec/struct.Vec.html";
pub const LONG: &str = "rust/book/ch04-01-what-is-ownership.html";
pub const FORM: &str = "form";

pub const PAGES: [&str; 20] = [
    VEC,
    LONG,
    "rust/std/index.html",
    "rust/std/collections/struct.HashMap.html",
    "rust/std/fs/fn.read.html",
    "rust/book/ch01-01-installation.html",
    "rust/reference/expressions.html",
    "rust/cargo/reference/manifest.html",
    "rust/rust-by-example/hello.html",
    "python/index.html",
    "python/library/functions.html",
    "python/library/json.html",
    "python/tutorial/controlflow.html",
    "python/glossary.html",
    "python/search.html",
    "miniwob/miniwob/login-user.html",
    "miniwob/miniwob/book-flight.html",
    "miniwob/miniwob/email-inbox.html",
    "miniwob/flight/AA/index.html",
    "miniwob/flight/Alaska/index.html",
];

/// A form whose button waits for the server.
const FORM_PAGE: &str = "<!doctype html><title>Profile</title><link rel=icon href=data:,><h1>Profile</h1>
<p><label>Name <input></label><p><label>Email <input></label><p><label><input type=checkbox> Newsletter</label>
<p><button onclick=\"fetch('/save', {method: 'POST'}).then(async (r) => { out.textContent = await r.text() })\">Save</button>
<p id=out role=status></p>";

/// Added to a page that is asked for with `?tick`, so that no observation can come from a cache.
const TICK: &str = "<script>{ const n = document.body.appendChild(document.createElement('div'));
n.style = 'position: fixed; right: 0; bottom: 0'; setInterval(() => { n.textContent = Date.now() % 1000 }, 100) }</script>";

/// Keeps a page from asking any other host for anything.
pub const ONLY_LOOPBACK: &str = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:";

pub struct Corpus(Loopback);

impl Corpus {
    pub fn serve() -> Result<Self> {
        let folders = [
            ("/rust", rust_docs()),
            ("/python", PathBuf::from("/usr/share/doc/python3/html")),
            ("/miniwob", super::installed()?.join("miniwob/miniwob/html")),
            ("/page", super::repository().join("gantry-browser/page")),
        ];
        let mut routes = Router::new()
            .route("/form", get(Html(FORM_PAGE)))
            .route("/save", post("Saved."));
        for (path, folder) in folders {
            ensure!(
                folder.is_dir(),
                "{} is missing: install Debian's python3-doc",
                folder.display()
            );
            routes = routes.nest_service(path, ServeDir::new(folder));
        }
        Ok(Self(Loopback::serve(
            routes.layer(middleware::from_fn(dress)),
        )))
    }

    pub fn url(&self, page: &str) -> String {
        format!("{}/{page}", self.0.origin)
    }
}

async fn dress(request: Request, next: Next) -> Response {
    let ticks = request.uri().query() == Some("tick");
    let (mut head, mut body) = next.run(request).await.into_parts();
    head.headers.insert(
        "content-security-policy",
        axum::http::HeaderValue::from_static(ONLY_LOOPBACK),
    );
    if ticks {
        head.headers.remove("content-length");
        body = Body::from(
            [
                &to_bytes(body, usize::MAX).await.unwrap_or_default(),
                TICK.as_bytes(),
            ]
            .concat(),
        );
    }
    Response::from_parts(head, body)
}
