//! The desktop: trees, guards, actions and screenshots, on a private 1920x1080 desktop under Xvfb.

use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use gantry_runtime::spec::{DesktopAxTreeConfig, DesktopScreenConfig, VisionMode};
use gantry_runtime::{
    BoxError, DesktopAXTree, DesktopScreen, Environment, Perception, gantry_agent,
};
use gantry_tests::desktop::TestDesktop;
use serde_json::{Value, json};

use crate::copy;
use crate::interfaces::{Interface, Subject, Times};
use crate::measure::{block_on, gantry, median, ms_since, succeed, table, tokens};

const RUNS: usize = 21;
const PEER: [&str; 2] = ["mss==10.2.0", "pillow==13.1.0"];

#[gantry_agent("agents/desktop.toml")]
struct DesktopAgent;

#[gantry_agent("agents/screen.toml")]
struct ScreenAgent;

pub fn run() -> Result<()> {
    // A process has one display, so a copy of this one works on the private desktop.
    match copy::role().as_deref() {
        Some("library") => return block_on(library()),
        Some(_) => return time_calls(),
        None => {}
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
    let in_copy = |role| {
        let mut command = copy::command("desktop", role)?;
        copy::run(
            command
                .envs(desktop.variables())
                .current_dir(desktop.folder()),
        )
    };
    // The peer goes before any call changes the screen.
    in_copy("library")?;
    peer(&desktop)?;
    in_copy("calls")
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
    let engine = DesktopAgent.agent().engine().clone();
    let env = Environment::new(engine.definition())?;
    let mut session = engine.session().await?;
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
    let packages = gantry()?.with_file_name(PEER.join("-"));
    if !packages.exists() {
        let install = ["-m", "pip", "install", "--quiet", "--target"];
        succeed(
            Command::new("python3")
                .args(install)
                .arg(&packages)
                .args(PEER),
        )?;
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
        let seconds = succeed(python.args(["-c", &script, &work, setup]))?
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
fn time_calls() -> Result<()> {
    let subject = Subject::new("desktop", DesktopAgent.agent().engine())?;
    let title_at = |scale| if scale == 1 { "notes.txt" } else { "long.txt" };
    let mut times = Times::default();
    subject.play(&Interface::GANTRY, &mut times, |p, scale| {
        let title = title_at(scale);
        for _ in 0..3 {
            p.time("List windows", "window_list", json!({}))?;
            p.time(
                "Focus a window",
                "window_focus",
                json!({ "windowTitle": title }),
            )?;
            let view = p.time("Observe", "desktop_observe", json!({}))?;
            let before = view.split(" textbox").next();
            let document = before.and_then(|before| before.split_whitespace().last());
            p.time("Move the pointer", "mouse_move", json!({ "ref": document }))?;
            p.time(
                "Drag",
                "mouse_drag",
                json!({ "ref": document, "to": document }),
            )?;
            p.time("Click by ref", "mouse_click", json!({ "ref": document }))?;
            p.time(
                "Scroll",
                "mouse_scroll",
                json!({ "ref": document, "direction": "down" }),
            )?;
            p.under_lens("window", title, |p, lens| {
                let arguments = json!({ "key": "Home", "lensId": lens });
                p.time("Press a key under a lens", "keyboard_press", arguments)
            })?;
            p.time(
                "Type",
                "keyboard_type",
                json!({ "ref": document, "text": "ünï 世界 ok\n".repeat(10 * scale) }),
            )?;
        }
        Ok(())
    })?;

    let subject = Subject::new("screen", ScreenAgent.agent().engine())?;
    subject.play(&Interface::GANTRY, &mut times, |p, scale| {
        let other = title_at(if scale == 1 { 10 } else { 1 });
        for _ in 0..3 {
            p.call("window_focus", json!({ "windowTitle": other }))?;
            let arguments = json!({ "windowTitle": title_at(scale) });
            p.time(
                "Focus a window, with a screenshot",
                "window_focus",
                arguments,
            )?;
        }
        Ok(())
    })?;
    // Last, since a mask stays on its window.
    subject.play(&Interface::GANTRY, &mut times, |p, scale| {
        let arguments = json!({ "windowTitle": title_at(scale), "text": "{{token}}" });
        (0..3).try_for_each(|_| {
            p.time(
                "Type a secret, and mask it",
                "keyboard_type",
                arguments.clone(),
            )
            .map(drop)
        })
    })?;
    times.print("In Mousepad");
    Ok(())
}
