//! The desktop: trees, guards, actions and screenshots, on a private 1920x1080 desktop under Xvfb.

use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use gantry_runtime::spec::{self, DesktopAxTreeConfig, DesktopScreenConfig, VisionMode};
use gantry_runtime::{
    BoxError, DesktopAXTree, DesktopScreen, Environment, GantryEngine, Perception,
};
use gantry_tests::desktop::TestDesktop;
use gantry_tests::eventually;
use gantry_tests::mcp::McpClient;
use serde_json::{Value, json};

use crate::measure::{block_on, gantry, median, median_ms, ms_since, table, tokens};

const RUNS: usize = 21;
/// Set for the copy of this program that runs on the private desktop, since a process has one display.
const ON_DESKTOP: &str = "GANTRY_BENCH_ON_DESKTOP";
const DEFINITION: &str = "[agent]\nname = 'bench'\n[perception.app]\nkind = 'desktop_ax_tree'\n[tools.desktop]\n[tools.lenses]";

pub fn run() -> Result<()> {
    if std::env::var_os(ON_DESKTOP).is_some() {
        return block_on(library());
    }
    let desktop = TestDesktop::start(1920, 1080);
    // A screen full of text is harder to encode than an empty one.
    std::fs::write(
        desktop.folder().join("long.txt"),
        include_str!("../../LICENSE-APACHE")
            .replace('\n', " ")
            .repeat(90),
    )?;
    let long = desktop.open("long.txt");
    desktop.place(&long, 0, 0);
    desktop.xdotool(&["windowsize", "--sync", &long.window, "1900", "1040"]);
    desktop.xdotool(&["key", "alt+d", "w"]);
    desktop.launch(&mut desktop.command("galculator"));
    desktop.open("notes.txt");
    std::fs::write(desktop.folder().join("agent.toml"), DEFINITION)?;

    let status = desktop
        .command(std::env::current_exe()?)
        .arg("desktop")
        .env(ON_DESKTOP, "1")
        .output()?;
    ensure!(
        status.status.success(),
        "{}",
        String::from_utf8_lossy(&status.stderr)
    );
    print!(
        "{}",
        String::from_utf8(status.stdout)?.trim_start_matches("## desktop\n\n")
    );
    peer(&desktop)?;
    over_mcp(&desktop)
}

/// The median milliseconds of `work`, after one call to warm up, and its last result.
async fn time<T>(mut work: impl AsyncFnMut() -> Result<T, BoxError>) -> Result<(String, T)> {
    let (mut times, mut last) = (Vec::new(), None);
    for _ in 0..=RUNS {
        let start = Instant::now();
        last = Some(work().await.map_err(anyhow::Error::from_boxed)?);
        times.push(ms_since(start));
    }
    Ok((
        format!("{:.1}", median(times.split_off(1))),
        last.context("no run")?,
    ))
}

async fn library() -> Result<()> {
    let definition = spec::check_text(DEFINITION, "bench.toml")?.definition;
    let env = Environment::new(&definition)?;
    let mut session = GantryEngine::new(definition).session().await?;
    let mut rows = Vec::new();
    for (what, title) in [
        ("galculator", "galculator"),
        ("Mousepad, 1 MB document", "long.txt"),
        ("Mousepad", "notes.txt"),
    ] {
        ensure!(
            !session
                .call("window_focus", json!({ "windowTitle": title }))
                .await
                .is_error,
            "{title} cannot be focused"
        );
        let source = DesktopAXTree::new("app", &DesktopAxTreeConfig::default(), &env)?;
        let (ms, view) = time(async || source.observe().await).await?;
        rows.push(vec![
            format!("Tree of {what}"),
            ms,
            format!("{} tokens", tokens(&view.tree.unwrap_or_default())),
        ]);
    }
    ensure!(
        !session.call("perception_register", lens()).await.is_error,
        "no lens"
    );
    let (ms, read) = time(async || {
        Ok(session
            .call("perception_read", json!({ "lensId": "perc-1" }))
            .await)
    })
    .await?;
    ensure!(!read.is_error, "{read:?}");
    rows.push(vec![
        "Guard check: read a lens, run five guards, build the envelope".into(),
        ms,
        String::new(),
    ]);

    for (what, vision_mode) in [
        ("downscaled to 1280x720", VisionMode::Low),
        ("at 1920x1080", VisionMode::High),
    ] {
        let config = DesktopScreenConfig {
            vision_mode,
            ..DesktopScreenConfig::default()
        };
        // A new source has no earlier frame, so it encodes every time.
        let (ms, view) =
            time(async || DesktopScreen::new("screen", &config, &env)?.observe().await).await?;
        let size = view.screenshot.context("no image")?.data().len();
        rows.push(vec![
            format!("Screenshot {what}"),
            ms,
            format!("{} kB", size / 1000),
        ]);
    }
    let screen = DesktopScreen::new("screen", &DesktopScreenConfig::default(), &env)?;
    rows.push(vec![
        "Screenshot of an unchanged screen".into(),
        time(async || screen.observe().await).await?.0,
        String::new(),
    ]);
    session.close().await;
    table(&["Library", "ms", "Size"], &rows);
    Ok(())
}

fn lens() -> Value {
    json!({ "name": "notes", "target": { "kind": "window", "match": { "titleIncludes": "notes.txt" } } })
}

/// Python's mss and Pillow, on the same screen.
fn peer(desktop: &TestDesktop) -> Result<()> {
    let packages = gantry()?.with_file_name("bench-mss");
    if !packages.exists() {
        let install = [
            "-m", "pip", "install", "--quiet", "mss", "pillow", "--target",
        ];
        ensure!(
            Command::new("python3")
                .args(install)
                .arg(&packages)
                .status()?
                .success(),
            "pip failed"
        );
    }
    let mut rows = Vec::new();
    for (what, resize, save) in [
        (
            "Downscaled with Lanczos, default PNG",
            ".resize((1280, 720), Image.LANCZOS)",
            "",
        ),
        (
            "Downscaled bilinearly, fastest PNG",
            ".resize((1280, 720), Image.BILINEAR)",
            "compress_level=1",
        ),
        ("At 1920x1080, default PNG", "", ""),
        ("At 1920x1080, fastest PNG", "", "compress_level=1"),
    ] {
        let setup = "import io, mss; from PIL import Image; screen = mss.mss(); screen.grab(screen.monitors[1])";
        let work = format!(
            "s = screen.grab(screen.monitors[1]); \
             Image.frombytes('RGB', s.size, s.bgra, 'raw', 'BGRX'){resize}.save(io.BytesIO(), 'PNG', {save})"
        );
        let script = format!(
            "import sys, timeit; print(*timeit.repeat(sys.argv[1], sys.argv[2], number=1, repeat={RUNS}))"
        );
        // A version manager's `python3` needs the real home.
        let mut python = Command::new("python3");
        python
            .envs(
                desktop
                    .variables()
                    .into_iter()
                    .filter(|(name, _)| *name == "DISPLAY"),
            )
            .env("PYTHONPATH", &packages);
        let output = python.args(["-c", &script, &work, setup]).output()?;
        ensure!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        let seconds = String::from_utf8(output.stdout)?
            .split_whitespace()
            .map(str::parse)
            .collect::<Result<_, _>>()?;
        rows.push(vec![
            what.to_owned(),
            format!("{:.1}", median(seconds) * 1000.0),
        ]);
    }
    table(&["mss with Pillow", "ms"], &rows);
    Ok(())
}

/// Whole calls: guards, input, settling, and the observation that follows.
fn over_mcp(desktop: &TestDesktop) -> Result<()> {
    let mut client = McpClient::start(desktop.command(gantry()?).args(["mcp", "agent.toml"]));
    let view = eventually("the tree", || {
        Some(client.call("desktop_observe", json!({})).text).filter(|view| view.contains("textbox"))
    });
    let document = view
        .split(" textbox")
        .next()
        .and_then(|before| before.split_whitespace().last());
    client.call("perception_register", lens());
    let mut rows = Vec::new();
    for (what, tool, arguments) in [
        ("Observe", "desktop_observe", json!({})),
        (
            "Read a lens",
            "perception_read",
            json!({ "lensId": "perc-1" }),
        ),
        ("Click by ref", "mouse_click", json!({ "ref": document })),
        (
            "Press a key",
            "keyboard_press",
            json!({ "ref": document, "key": "Home" }),
        ),
        (
            "Type 1,000 characters",
            "keyboard_type",
            json!({ "ref": document, "text": "ünï 世界 ok\n".repeat(100) }),
        ),
    ] {
        let ms = median_ms(RUNS, || {
            let reply = client.call(tool, arguments.clone());
            ensure!(!reply.is_error, "{}", reply.text);
            Ok(())
        })?;
        rows.push(vec![what.to_owned(), format!("{ms:.1}")]);
    }
    table(&["`gantry mcp`, in Mousepad", "ms"], &rows);
    Ok(())
}
