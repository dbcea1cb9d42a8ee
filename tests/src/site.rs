//! A loopback web server for the browser's tests.
//!
//! Besides the files of a folder, it answers:
//! - `/report?case=&result=&why=`, by which a page gives its verdict;
//! - `/gate?case=`, an event stream that fires on [`Site::think`];
//! - `/slow?ms=`, `/redirect?to=`, `/attachment?name=` and `/cookies[?set=]`;
//! - `/page/N`, for the HTML given to [`Site::page`].

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use tokio::sync::watch;

use crate::loopback::Loopback;

#[derive(Default)]
struct Records {
    pages: Vec<String>,
    requests: Vec<String>,
    reports: HashMap<String, Vec<(String, String)>>,
    gates: HashMap<String, watch::Sender<bool>>,
}

struct Shared {
    root: PathBuf,
    records: Mutex<Records>,
}

impl Shared {
    fn records(&self) -> std::sync::MutexGuard<'_, Records> {
        self.records.lock().expect("no handler panics")
    }
}

/// A running server. It stops when dropped.
pub struct Site {
    /// `http://127.0.0.1:PORT`.
    pub origin: String,
    shared: Arc<Shared>,
    _server: Loopback,
}

impl Site {
    /// Serves the test pages.
    pub fn start() -> Self {
        Self::serving(Self::pages())
    }

    /// The folder of the test pages.
    pub fn pages() -> PathBuf {
        PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("pages")
    }

    /// Serves the files under `root`.
    pub fn serving(root: PathBuf) -> Self {
        let shared = Arc::new(Shared {
            root,
            records: Mutex::default(),
        });
        let server = Loopback::serve(Router::new().fallback(answer).with_state(shared.clone()));
        Self {
            origin: server.origin.clone(),
            shared,
            _server: server,
        }
    }

    /// The address of `path`.
    pub fn url(&self, path: &str) -> String {
        format!("{}/{path}", self.origin)
    }

    /// Serves `html`, and gives its address.
    pub fn page(&self, html: &str) -> String {
        let pages = &mut self.shared.records().pages;
        pages.push(format!(
            "<!doctype html><meta charset=utf-8><link rel=icon href=data:,>{html}"
        ));
        self.url(&format!("page/{}", pages.len() - 1))
    }

    /// The path and query of every request so far.
    pub fn requests(&self) -> Vec<String> {
        self.shared.records().requests.clone()
    }

    /// Makes the page of `case` change now.
    pub fn think(&self, case: &str) {
        self.shared
            .records()
            .gates
            .entry(case.into())
            .or_default()
            .send_replace(true);
    }

    /// `ok`, `untouched`, or what went wrong. One wrong report outweighs any other.
    pub fn verdict(&self, case: &str) -> String {
        let records = self.shared.records();
        let Some(reports) = records.reports.get(case) else {
            return "untouched".into();
        };
        let wrong = reports.iter().find(|(result, _)| result != "ok");
        wrong.map_or("ok".into(), |(_, why)| format!("wrong: {why}"))
    }
}

async fn answer(
    State(shared): State<Arc<Shared>>,
    uri: Uri,
    headers: HeaderMap,
    Query(query): Query<HashMap<String, String>>,
) -> Response {
    let given = |key: &str| query.get(key).cloned().unwrap_or_default();
    shared.records().requests.push(uri.to_string());
    match uri.path() {
        "/report" => {
            shared
                .records()
                .reports
                .entry(given("case"))
                .or_default()
                .push((given("result"), given("why")));
            "{}".into_response()
        }
        "/gate" => {
            let mut gate = shared
                .records()
                .gates
                .entry(given("case"))
                .or_default()
                .subscribe();
            let event = futures_util::stream::once(async move {
                gate.wait_for(|open| *open)
                    .await
                    .map(|_| "data: change\n\n")
            });
            (
                [(header::CONTENT_TYPE, "text/event-stream")],
                Body::from_stream(event),
            )
                .into_response()
        }
        "/slow" => {
            tokio::time::sleep(Duration::from_millis(given("ms").parse().unwrap_or(0))).await;
            ([(header::CACHE_CONTROL, "no-store")], "{}").into_response()
        }
        "/redirect" => Redirect::to(&given("to")).into_response(),
        "/attachment" => (
            [(
                header::CONTENT_DISPOSITION,
                format!("attachment; filename={:?}", given("name")),
            )],
            "a,b\n",
        )
            .into_response(),
        "/cookies" if query.contains_key("set") => {
            ([(header::SET_COOKIE, given("set"))], "set").into_response()
        }
        "/cookies" => format!(
            "cookies: {}.",
            headers
                .get(header::COOKIE)
                .and_then(|value| value.to_str().ok())
                .unwrap_or("none")
        )
        .into_response(),
        path => {
            let number = path
                .strip_prefix("/page/")
                .and_then(|number| number.parse::<usize>().ok());
            if let Some(html) =
                number.and_then(|number| shared.records().pages.get(number).cloned())
            {
                return Html(html).into_response();
            }
            match std::fs::read(shared.root.join(&path[1..]))
                .ok()
                .filter(|_| !path.contains(".."))
            {
                Some(bytes) => (
                    [(
                        header::CONTENT_TYPE,
                        mime_guess::from_path(path)
                            .first_or_octet_stream()
                            .to_string(),
                    )],
                    bytes,
                )
                    .into_response(),
                None => (StatusCode::NOT_FOUND, "not found").into_response(),
            }
        }
    }
}
