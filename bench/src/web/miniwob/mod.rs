//! MiniWoB++, played by scripts that have only what a model has. See docs/miniwob.md.

mod apps;
mod buttons;
mod choices;
mod dates;
mod drags;
mod editors;
mod fields;
mod panels;
mod player;
mod referee;
mod shapes;
mod sliders;

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use gantry_tests::mcp::McpClient;
use regex::Regex;

use self::player::Player;
use self::referee::Referee;
use crate::measure::{gantry, median, ms_since, table};

type Solver = fn(&mut Player) -> Result<()>;
/// Each solver, after the names of the tasks that it plays.
type Solvers = &'static [(&'static str, Solver)];

const KINDS: [(&str, Solvers); 10] = [
    ("Buttons, links and dialogs", buttons::SOLVERS),
    (
        "Checkboxes, radios, lists and autocomplete",
        choices::SOLVERS,
    ),
    ("Tabs, collapsibles, menus and trees", panels::SOLVERS),
    ("Text fields, passwords and tables", fields::SOLVERS),
    (
        "Scrolling, highlighting, editor and terminal",
        editors::SOLVERS,
    ),
    ("Dates, pickers and flight booking", dates::SOLVERS),
    ("Sliders and spinners", sliders::SOLVERS),
    ("Drag and drop", drags::SOLVERS),
    ("Shapes and colours", shapes::SOLVERS),
    ("Email, social, search and ordering apps", apps::SOLVERS),
];

const DEFINITION: &str = r#"
[agent]
name = "miniwob"
perception_mode = "axtree"
[perception.page]
kind = "web_page"
[tools.browser]
web_page = "page"
"#;

struct Episode {
    kind: &'static str,
    task: &'static str,
    solver: Solver,
    seed: u32,
}

struct Outcome {
    kind: &'static str,
    solved: bool,
    calls: usize,
    ms: f64,
}

/// The value of `MINIWOB_<name>`.
fn setting(name: &str) -> Option<String> {
    std::env::var(format!("MINIWOB_{name}")).ok()
}

fn seeds() -> Result<RangeInclusive<u32>> {
    let given = setting("SEEDS").unwrap_or("1-10".into());
    let (first, last) = given.split_once('-').unwrap_or((&given, &given));
    let seed = |text: &str| text.parse().context("MINIWOB_SEEDS is like 7 or 1-10");
    Ok(seed(first)?..=seed(last)?)
}

fn episodes() -> Result<Vec<Episode>> {
    let (wanted, seeds) = (Regex::new(&setting("TASKS").unwrap_or_default())?, seeds()?);
    let mut episodes = Vec::new();
    for (kind, solvers) in KINDS {
        for &(tasks, solver) in solvers {
            for task in tasks
                .split_whitespace()
                .filter(|task| wanted.is_match(task))
            {
                episodes.extend(seeds.clone().map(|seed| Episode {
                    kind,
                    task,
                    solver,
                    seed,
                }));
            }
        }
    }
    ensure!(
        !episodes.is_empty(),
        "MINIWOB_TASKS and MINIWOB_SEEDS leave nothing to play"
    );
    Ok(episodes)
}

/// Plays once, and says why if that is not worth the full reward.
fn play(episode: &Episode, referee: &Referee, player: &mut Player) -> Outcome {
    let (number, url) = referee.deal(episode.task, episode.seed);
    let opened = player.open(&url);
    let start = Instant::now();
    let played = opened.and_then(|()| (episode.solver)(player));
    let ms = ms_since(start);
    let judged = played.and_then(|()| match referee.reward(number) {
        // Some pages add the reward up from thirds.
        Some(reward) if reward > 0.999_999 => Ok(()),
        Some(reward) => bail!("the reward was {reward}"),
        None => bail!("the episode did not end"),
    });
    if let Err(cause) = &judged {
        eprintln!("{}, seed {}: {cause:#}", episode.task, episode.seed);
        if setting("TRACE").is_some() {
            eprintln!("{}\n", player.transcript().join("\n"));
        }
    }
    Outcome {
        kind: episode.kind,
        solved: judged.is_ok(),
        calls: player.transcript().len(),
        ms,
    }
}

/// Shares the episodes out among several browsers, since most of an episode is waiting.
fn play_all(episodes: &[Episode], gantry: &Path) -> Result<Vec<Outcome>> {
    let browsers = setting("BROWSERS").map_or(Ok(3), |count| count.parse())?;
    ensure!(browsers > 0, "MINIWOB_BROWSERS must be at least 1");
    let (referee, folder) = (Referee::serve()?, tempfile::tempdir()?);
    let definition = folder.path().join("agent.toml");
    std::fs::write(&definition, DEFINITION)?;
    let (waiting, outcomes) = (Mutex::new(episodes.iter()), Mutex::new(Vec::new()));
    let next = || waiting.lock().ok()?.next();
    std::thread::scope(|scope| {
        for _ in 0..browsers {
            scope.spawn(|| {
                let mut player = Player::new(McpClient::start(
                    Command::new(gantry).arg("mcp").arg(&definition),
                ));
                while let Some(episode) = next() {
                    let outcome = play(episode, &referee, &mut player);
                    outcomes.lock().expect("no player panicked").push(outcome);
                }
            });
        }
    });
    Ok(outcomes.into_inner()?)
}

pub fn run() -> Result<()> {
    let gantry = setting("GANTRY").map_or_else(gantry, |path| Ok(PathBuf::from(path)))?;
    let outcomes = play_all(&episodes()?, &gantry)?;
    let seeds = seeds()?.count();
    let row = |name: &str, outcomes: Vec<&Outcome>| {
        let solved = outcomes.iter().filter(|outcome| outcome.solved).count();
        let middle = |of: fn(&&Outcome) -> f64| median(outcomes.iter().map(of).collect());
        (!outcomes.is_empty()).then(|| {
            vec![
                name.to_owned(),
                (outcomes.len() / seeds).to_string(),
                format!("{solved} of {}", outcomes.len()),
                format!("{:.1}%", 100.0 * solved as f64 / outcomes.len() as f64),
                format!("{:.0}", middle(|outcome| outcome.calls as f64)),
                format!("{:.0}", middle(|outcome| outcome.ms)),
            ]
        })
    };
    let rows: Vec<_> = KINDS
        .iter()
        .filter_map(|(kind, _)| {
            row(
                kind,
                outcomes
                    .iter()
                    .filter(|outcome| outcome.kind == *kind)
                    .collect(),
            )
        })
        .chain(row("All", outcomes.iter().collect()))
        .collect();
    table(
        &[
            "Widgets",
            "Tasks",
            "Episodes solved",
            "Share",
            "Median calls",
            "Median ms",
        ],
        &rows,
    );
    Ok(())
}
