//! Serves the tasks on loopback, seeds them, and hears their rewards. Solvers have no part in it.

use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;

use anyhow::Result;
use axum::Router;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_SECURITY_POLICY;
use axum::response::{Html, IntoResponse};
use axum::routing::{get, post};
use gantry_tests::loopback::Loopback;
use tower_http::services::ServeDir;

use crate::web::corpus::ONLY_LOOPBACK;

/// Starts the episode as MiniWoB++'s own environment does, and posts the reward without its
/// discount for time. Nothing else about a page changes, and its time limit stands.
const SCRIPT: &str = "<script>
addEventListener('load', () => {
  const end = core.endEpisode;
  core.endEpisode = (reward, ...rest) => {
    if (core.EP_TIMER !== null) navigator.sendBeacon(`/reward/EPISODE/${reward}`);
    end(reward, ...rest);
  };
  Math.seedrandom(SEED);
  core.startEpisodeReal();
});
</script>";
/// For a page that ends its episode after an animation, and for the post to arrive.
const REWARD_PATIENCE: Duration = Duration::from_secs(3);

struct Dealt {
    task: &'static str,
    seed: u32,
    reward: Option<f64>,
}

struct Table {
    pages: PathBuf,
    episodes: Mutex<Vec<Dealt>>,
    rewarded: Condvar,
}

impl Table {
    fn episodes(&self) -> MutexGuard<'_, Vec<Dealt>> {
        self.episodes.lock().expect("nothing panics with the lock")
    }
}

pub struct Referee {
    table: Arc<Table>,
    server: Loopback,
}

impl Referee {
    pub fn serve() -> Result<Self> {
        let html = crate::web::installed()?.join("miniwob/miniwob/html");
        let table = Arc::new(Table {
            pages: html.join("miniwob"),
            episodes: Mutex::default(),
            rewarded: Condvar::new(),
        });
        let routes = Router::new()
            .route("/episode/{number}", get(page))
            .route("/reward/{number}/{reward}", post(note_reward))
            .fallback_service(ServeDir::new(html))
            .with_state(table.clone());
        let server = Loopback::serve(routes);
        Ok(Self { table, server })
    }

    /// The number and address of a new episode. Neither gives its seed away.
    pub fn deal(&self, task: &'static str, seed: u32) -> (usize, String) {
        let mut episodes = self.table.episodes();
        let number = episodes.len();
        episodes.push(Dealt {
            task,
            seed,
            reward: None,
        });
        (number, format!("{}/episode/{number}", self.server.origin))
    }

    /// From -1 to 1, if the episode has ended.
    pub fn reward(&self, number: usize) -> Option<f64> {
        let is_open = |episodes: &mut Vec<Dealt>| episodes[number].reward.is_none();
        let waited =
            self.table
                .rewarded
                .wait_timeout_while(self.table.episodes(), REWARD_PATIENCE, is_open);
        waited.ok()?.0[number].reward
    }
}

async fn page(
    State(table): State<Arc<Table>>,
    Path(number): Path<usize>,
) -> Result<impl IntoResponse, StatusCode> {
    let episodes = table.episodes();
    let Dealt { task, seed, .. } = episodes.get(number).ok_or(StatusCode::NOT_FOUND)?;
    let page = std::fs::read_to_string(table.pages.join(format!("{task}.html")))
        .or(Err(StatusCode::NOT_FOUND))?;
    let script = SCRIPT
        .replace("EPISODE", &number.to_string())
        .replace("SEED", &seed.to_string());
    Ok((
        [(CONTENT_SECURITY_POLICY, ONLY_LOOPBACK)],
        Html(page + &script),
    ))
}

/// Only the first reward counts, so that a solver cannot start again.
async fn note_reward(State(table): State<Arc<Table>>, Path((number, reward)): Path<(usize, f64)>) {
    if let Some(episode) = table.episodes().get_mut(number) {
        episode.reward.get_or_insert(reward);
    }
    table.rewarded.notify_all();
}
