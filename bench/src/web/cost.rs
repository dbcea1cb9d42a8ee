//! What runs are billed, by the strict stand-in for Anthropic's API.

use anyhow::{Result, ensure};
use gantry_runtime::providers::ModelClient;
use gantry_runtime::testing::{current_view, find_ref};
use gantry_runtime::{GantryEngine, Job, Usage, spec};
use gantry_tests::stand_in::{Answer, Conversation, Format, Setup, StandIn};
use serde_json::json;

use super::corpus::{Corpus, FORM, LONG};
use crate::measure::{block_on, table, tokens};

const CALLS: usize = 50;

/// A tool, the role and name of its target, and the text to type.
type Action = (
    &'static str,
    &'static str,
    &'static str,
    Option<&'static str>,
);

const ON_FORM: [Action; 4] = [
    ("browser_type", "textbox", "Name", Some("Robin Example")),
    (
        "browser_type",
        "textbox",
        "Email",
        Some("robin@example.com"),
    ),
    ("browser_click", "checkbox", "Newsletter", None),
    ("browser_click", "button", "Save", None),
];
const ON_DOCS: [Action; 4] = [
    ("browser_click", "button", "Change theme", None),
    ("browser_click", "menuitem", "Rust", None),
    ("browser_click", "menuitem", "Coal", None),
    ("browser_click", "button", "Change theme", None),
];

pub fn run() -> Result<()> {
    let corpus = Corpus::serve()?;
    let cases = [
        ("Default settings", "", false),
        ("`message_window = 20`", "message_window = 20", false),
        ("No cache", "enable_caching = false", false),
        (
            "No cache, `message_window = 20`",
            "enable_caching = false\nmessage_window = 20",
            false,
        ),
        ("Whole views instead of changes", "", true),
        (
            "`perception_mode = \"vision\"`",
            "perception_mode = \"vision\"",
            false,
        ),
    ];
    let mut rows = Vec::new();
    for (name, keys, whole_views) in cases {
        rows.push(row(name, browse(&corpus, keys, whole_views)?));
    }
    print("50 calls", &rows);
    let capped = row("Output capped at 2,000 characters, the default", build("")?);
    print(
        "10 noisy commands",
        &[
            capped,
            row("All output", build("max_output_chars = 100000")?),
        ],
    );
    Ok(())
}

fn row(name: &str, usage: Usage) -> Vec<String> {
    let billed = usage.uncached_tokens() as f64
        + 1.25 * usage.cache_write_tokens as f64
        + 0.1 * usage.cached_tokens as f64;
    let share = 100.0 * usage.cached_tokens as f64 / usage.input_tokens as f64;
    vec![
        name.into(),
        usage.input_tokens.to_string(),
        format!("{share:.1}%"),
        format!("{billed:.0}"),
    ]
}

fn print(title: &str, rows: &[Vec<String>]) {
    table(
        &[
            title,
            "Input tokens",
            "Read from the cache",
            "Billed input tokens",
        ],
        rows,
    );
}

/// Ten commands that each print 20 kB, as a build does.
fn build(keys: &str) -> Result<Usage> {
    let command = |n| format!("seq -f '   Compiling package-{n}-%03g v1.0.0' 600");
    let calls = (0..10).map(|n| Answer::call("shell_run", json!({ "command": command(n) })));
    let workspace = tempfile::tempdir()?;
    bill(
        StandIn::scripted(
            Format::Anthropic,
            calls.chain([Answer::text("done")]).collect::<Vec<_>>(),
        ),
        &format!(
            "[tools.shell]\nworkspace = {}\n{keys}",
            json!(workspace.path())
        ),
        "Build each package.",
    )
}

fn browse(corpus: &Corpus, keys: &str, whole_views: bool) -> Result<Usage> {
    let (urls, mut call) = ([corpus.url(FORM), corpus.url(LONG)], 0);
    let policy = move |seen: &Conversation| {
        let (round, within) = (call / 5, call % 5);
        call += 1;
        if call > CALLS {
            return Answer::text("done");
        }
        let Some(action) = within.checked_sub(1) else {
            return Answer::call("browser_navigate", json!({ "url": urls[round % 2] }));
        };
        let (tool, role, name, text) = [ON_FORM, ON_DOCS][round % 2][action];
        let shown = seen
            .shown()
            .replace("\nscreen unchanged", "")
            .replace("\nscreenshot: image 1", "");
        let mut arguments = json!({ "ref": find_ref(&current_view(&shown), role, name) });
        text.into_iter()
            .for_each(|text| arguments["text"] = text.into());
        let answer = Answer::call(tool, arguments);
        if whole_views {
            answer.and_call("browser_observe", json!({}))
        } else {
            answer
        }
    };
    let wiring = "[perception.page]\nkind = \"web_page\"\n[tools.browser]\nweb_page = \"page\"";
    bill(
        StandIn::new(Format::Anthropic, policy),
        &format!("{keys}\n{wiring}"),
        "Fill in the profile and try the themes, five times.",
    )
}

/// The usage of a run whose definition goes on with `rest`.
fn bill(model: Setup, rest: &str, task: &str) -> Result<Usage> {
    let server = model
        .count_tokens(|text| tokens(text) as u64)
        .thinking(false)
        .start();
    let text =
        format!("[agent]\nname = \"cost\"\nmax_steps = 51\nmax_consecutive_errors = 1\n{rest}");
    let engine = GantryEngine::new(spec::check_text(&text, "cost.toml")?.definition);
    let engine = engine.model(ModelClient::with_key(&server.config(), Some("stand-in"))?);
    let outcome = block_on(async { Ok(engine.run(Job::new().task(task)).await?) })?;
    outcome.answer?;
    ensure!(
        server.rejections().is_empty(),
        "refused requests: {:?}",
        server.rejections()
    );
    Ok(outcome.usage)
}
