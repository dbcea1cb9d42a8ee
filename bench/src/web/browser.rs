//! Seeing and acting, through MCP, beside the peers. `GANTRY_ONLY=1` leaves the peers out.

use std::io::Read as _;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;

use super::corpus::{Corpus, FORM, LONG, PAGES};
use super::peers::{Peer, Tool, chromium};
use crate::measure::{median, ms_since, table, tokens};

/// Longer than a tick of the page's counter.
pub const BETWEEN_LOOKS: Duration = Duration::from_millis(120);
/// As long as a quick model takes, for every tool alike.
pub const BEFORE_A_CLICK: Duration = Duration::from_millis(300);
pub const TRIES: usize = 3;
/// A page is not observed again once this has been spent on it.
const LONG_ENOUGH_MS: f64 = 1500.0;
/// What is clicked, its page, its role and its name.
pub const CLICKS: [(&str, &str, &str, &str); 4] = [
    ("a button on a small form", FORM, "button", "Save"),
    ("a menu on a long page", LONG, "button", "Change theme"),
    (
        "a link on a long page",
        "python/library/json.html",
        "link",
        "Exceptions",
    ),
    (
        "a link that starts a 100 ms timer",
        LONG,
        "link",
        "What Is Ownership?",
    ),
];

pub const BARE_FLAGS: [&str; 5] = [
    "--headless",
    "--no-sandbox",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
];

struct Figures {
    /// Milliseconds and tokens of each page's observation.
    pages: Vec<(f64, f64)>,
    /// Milliseconds and tokens of each of [`CLICKS`], and for Gantry the tokens of its new lines.
    clicks: Vec<(f64, f64, Option<usize>)>,
    saw_the_reply: bool,
    definitions: Option<usize>,
    memory_mb: f64,
    launch: f64,
}

pub fn run() -> Result<()> {
    let corpus = Corpus::serve()?;
    let tools = &Tool::ALL[..if std::env::var_os("GANTRY_ONLY").is_some() {
        1
    } else {
        Tool::ALL.len()
    }];
    let all = tools
        .iter()
        .map(|tool| measure(*tool, &corpus))
        .collect::<Result<Vec<_>>>()?;
    let row = |label: &str, cell: &dyn Fn(&Figures) -> String| {
        [label.to_owned()]
            .into_iter()
            .chain(all.iter().map(cell))
            .collect::<Vec<_>>()
    };
    let header = |first| {
        [first]
            .into_iter()
            .chain(tools.iter().map(|tool| tool.name()))
            .collect::<Vec<_>>()
    };

    let mut rows = vec![
        row("Observation, median page, ms", &|f| {
            format!("{:.1}", median(f.pages.iter().map(|page| page.0).collect()))
        }),
        row("Observation, docs of `Vec`, ms", &|f| {
            format!("{:.1}", f.pages[0].0)
        }),
        row("First observation, median page, tokens", &|f| {
            median(f.pages.iter().map(|page| page.1).collect()).to_string()
        }),
    ];
    for (index, (what, ..)) in CLICKS.iter().enumerate() {
        rows.push(row(&format!("Click {what}, ms"), &|f| {
            format!("{:.0}", f.clicks[index].0)
        }));
        rows.push(row("… tokens of its result", &|f| {
            let (_, all, news) = f.clicks[index];
            news.map_or(all.to_string(), |news| format!("{all} ({news})"))
        }));
    }
    rows.extend([
        row("The form's result shows the server's reply", &|f| {
            if f.saw_the_reply { "yes" } else { "no" }.into()
        }),
        row("Browser tool definitions, tokens", &|f| {
            f.definitions
                .map_or("–".into(), |tokens| tokens.to_string())
        }),
        row("Own memory after 20 pages, MB", &|f| {
            format!("{:.0}", f.memory_mb)
        }),
        row("Launch to first observation, × bare Chromium", &|f| {
            format!("{:.2}", f.launch)
        }),
    ]);
    table(&header(""), &rows);

    let pages = PAGES.iter().enumerate().map(|(index, page)| {
        row(page, &|f| {
            format!("{:.1} / {}", f.pages[index].0, f.pages[index].1)
        })
    });
    table(
        &header("Observation, ms / tokens"),
        &pages.collect::<Vec<_>>(),
    );
    Ok(())
}

fn measure(tool: Tool, corpus: &Corpus) -> Result<Figures> {
    let launches = (0..3).map(|_| Ok(launch(tool, corpus)? / bare_launch(corpus)?));
    let launch = median(launches.collect::<Result<_>>()?);

    let mut peer = Peer::start(tool)?;
    let listed = peer.client.request("tools/list", json!({}));
    let listed = listed["tools"].as_array().into_iter().flatten();
    let sent: Vec<_> = listed.map(|t| json!({ "name": t["name"], "description": t["description"], "input_schema": t["inputSchema"] })).collect();

    let mut pages = Vec::new();
    for page in PAGES {
        peer.navigate(&corpus.url(&format!("{page}?tick")))?;
        let (mut times, mut sizes) = (Vec::new(), Vec::new());
        while times.len() < TRIES && times.iter().sum::<f64>() < LONG_ENOUGH_MS {
            std::thread::sleep(BETWEEN_LOOKS);
            let start = Instant::now();
            let view = peer.observe()?;
            times.push(ms_since(start));
            sizes.push(tokens(&view));
        }
        eprintln!(
            "{} on {page}: {times:.1?} ms, {} tokens",
            tool.name(),
            sizes[0]
        );
        pages.push((times.into_iter().fold(f64::MAX, f64::min), sizes[0] as f64));
    }
    let memory_mb = peer.own_memory_mb();

    let (mut clicks, mut saw_the_reply) = (Vec::new(), true);
    for (_, page, role, name) in CLICKS {
        let (mut times, mut sizes, mut news) = (Vec::new(), Vec::new(), None);
        for round in 0..3 {
            peer.navigate(&corpus.url(&format!("{page}?{round}")))?;
            std::thread::sleep(BEFORE_A_CLICK);
            let reference = peer.find(role, name)?;
            let start = Instant::now();
            let result = peer.click(&reference)?;
            times.push(ms_since(start));
            sizes.push(tokens(&result) as f64);
            news = matches!(tool, Tool::Gantry).then(|| tokens(&new_lines(&result)));
            saw_the_reply &= page != FORM || result.contains("Saved.");
        }
        clicks.push((median(times), median(sizes), news));
    }
    eprintln!(
        "{}: clicks {clicks:.0?}, {memory_mb:.0} MB, launch {launch:.2}",
        tool.name()
    );
    let definitions = (!sent.is_empty()).then(|| tokens(&json!(sent).to_string()));
    Ok(Figures {
        pages,
        clicks,
        saw_the_reply,
        definitions,
        memory_mb,
        launch,
    })
}

/// The lines of the view that a click added or changed: the least that a result could say.
fn new_lines(result: &str) -> String {
    let view = result.lines().skip_while(|line| *line != "<untrusted>");
    let lines = view.filter(|line| !line.starts_with(['<', '@', '-']) && *line != "changes:");
    let lines = lines.map(|line| line.trim_start_matches(['+', '~', ' ']));
    lines.collect::<Vec<_>>().join("\n")
}

fn launch(tool: Tool, corpus: &Corpus) -> Result<f64> {
    let home = tempfile::tempdir()?;
    let mut command = tool.command(&home)?;
    let start = Instant::now();
    let mut peer = Peer::with(tool, &mut command, home);
    if !peer.navigate(&corpus.url(FORM))?.contains("Newsletter") {
        peer.observe()?;
    }
    Ok(ms_since(start))
}

/// Milliseconds until Chromium, on its own and with a new profile, prints the same page.
fn bare_launch(corpus: &Corpus) -> Result<f64> {
    let (profile, mut command) = (tempfile::tempdir()?, Command::new(chromium()?));
    command
        .args(BARE_FLAGS)
        .arg("--dump-dom")
        .arg(format!("--user-data-dir={}", profile.path().display()))
        .arg(corpus.url(FORM));
    let start = Instant::now();
    let mut browser = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    browser
        .stdout
        .as_mut()
        .map(|page| page.read_exact(&mut [0]))
        .transpose()?;
    let ms = ms_since(start);
    browser.wait()?;
    Ok(ms)
}
