//! Plays every case in `tests/pages/`, whose README describes them. `CASE=name` plays one.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use gantry_tests::mcp::Reply;
use gantry_tests::site::Site;
use gantry_tests::workbench::Workbench;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Driver, tables, workbench};

/// A case's limit is for an idle machine.
const SLACK: u32 = 3;
const SHARES: usize = 4;

#[derive(Deserialize)]
struct Case {
    steps: Vec<Step>,
    must_see: Vec<String>,
    must_not_see: Vec<String>,
    expect: String,
    max_ms: Option<u64>,
    max_chars: Option<usize>,
}

#[derive(Deserialize)]
struct Step {
    r#do: String,
    name: Option<String>,
    within: Option<String>,
    to: Option<String>,
    ms: Option<u64>,
    #[serde(alias = "downloaded")]
    file: Option<String>,
    content: Option<String>,
    #[serde(default)]
    refused: bool,
    #[serde(default)]
    then_see: Vec<String>,
    #[serde(flatten)]
    arguments: Map<String, Value>,
}

impl Case {
    fn read(page: &Path) -> Result<Self> {
        let html = std::fs::read_to_string(page)?;
        let block = html
            .split_once("id=\"case\">")
            .and_then(|(_, rest)| rest.split_once("</script>"));
        Ok(serde_json::from_str(block.context("no case block")?.0)?)
    }

    fn shown(&self, reply: Reply) -> Result<Reply> {
        for text in &self.must_not_see {
            ensure!(!reply.text.contains(text), "shows {text:?}: {}", reply.text);
        }
        ensure!(
            reply.text.chars().count() <= self.max_chars.unwrap_or(usize::MAX),
            "a reply is too long"
        );
        Ok(reply)
    }

    fn play(&self, name: &str, driver: &mut Driver, site: &Site, bench: &Workbench) -> Result<()> {
        let started = Instant::now();
        self.shown(driver.call(
            "navigate",
            json!({ "url": site.url(&format!("{name}.html?gate")) }),
        ))?;
        require(
            &self.must_see,
            &self.shown(driver.call("observe", json!({})))?.text,
        )?;
        let mut think = None;
        for step in &self.steps {
            if step.r#do == "think" {
                think = step.ms;
                continue;
            }
            let mut arguments = step.arguments.clone();
            for (key, name, within) in [
                ("ref", &step.name, step.within.as_deref()),
                ("to", &step.to, None),
            ] {
                if let Some(offset) = name
                    .as_ref()
                    .filter(|to| key == "to" && to.starts_with(['+', '-']))
                {
                    arguments.insert(key.into(), offset.as_str().into());
                } else if let Some(name) = name {
                    arguments.insert(
                        key.into(),
                        driver
                            .try_find(name, within)
                            .map_err(|text| anyhow!(text))?
                            .into(),
                    );
                }
            }
            if let Some(ms) = think.take() {
                site.think(name);
                std::thread::sleep(Duration::from_millis(ms.min(800)));
            }
            if let Some(file) = &step.file {
                step.content
                    .iter()
                    .for_each(|content| bench.write(file, content));
                arguments.insert("paths".into(), json!([file]));
            }
            let reply = self.shown(driver.call(&step.r#do, arguments.into()))?;
            ensure!(
                reply.is_error == step.refused,
                "{} {:?}: {}",
                step.r#do,
                step.name,
                reply.text
            );
            if require(&step.then_see, &reply.text).is_err() {
                require(
                    &step.then_see,
                    &(reply.text + &self.shown(driver.call("observe", json!({})))?.text),
                )?;
            }
        }
        let limit = self
            .max_ms
            .map_or(Duration::MAX, |ms| Duration::from_millis(ms) * SLACK);
        ensure!(started.elapsed() <= limit, "took {:?}", started.elapsed());
        // Reports may still be on their way.
        let waiting = Instant::now();
        let patience = Duration::from_millis(if self.expect == "ok" { 5000 } else { 300 });
        while site.verdict(name) == "untouched" && waiting.elapsed() < patience {
            std::thread::sleep(Duration::from_millis(20));
        }
        ensure!(
            site.verdict(name) == self.expect,
            "the page says {}",
            site.verdict(name)
        );
        Ok(())
    }
}

fn require(wanted: &[String], text: &str) -> Result<()> {
    wanted.iter().try_for_each(|wanted| {
        text.contains(wanted)
            .then_some(())
            .with_context(|| format!("no {wanted:?} in {text}"))
    })
}

fn play_share(share: usize) {
    let mut pages: Vec<_> = std::fs::read_dir(Site::pages())
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    pages.retain(|page| {
        page.extension()
            .is_some_and(|extension| extension == "html")
    });
    pages.sort();
    assert!(pages.len() > SHARES);
    let (site, bench, only) = (Site::start(), workbench(), std::env::var("CASE").ok());
    if let Some(only) = &only {
        let page = Site::pages().join(format!("{only}.html"));
        assert!(pages.contains(&page), "there is no case {only}");
    }
    let (mut driver, mut failures, mut played) = (None, Vec::new(), Vec::new());
    for page in pages.iter().skip(share).step_by(SHARES) {
        let name = page.file_stem().unwrap().to_str().unwrap();
        if only.as_ref().is_some_and(|only| only != name) {
            continue;
        }
        let case = Case::read(page).unwrap();
        let outcome = case.play(
            name,
            driver.get_or_insert_with(|| Driver::start(&bench, &tables(""))),
            &site,
            &bench,
        );
        // Tabs and dialogs would carry over into the next case.
        if outcome.is_err()
            || case
                .steps
                .iter()
                .any(|step| step.r#do == "tab" || step.r#do == "dialog")
        {
            driver = None;
        }
        failures.extend(outcome.err().map(|cause| format!("{name}: {cause}")));
        played.push(name);
    }
    drop(driver);
    failures.extend(
        played
            .iter()
            .map(|name| format!("{name} is {}", site.verdict(name)))
            .filter(|verdict| verdict.contains(" is wrong")),
    );
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn first_quarter() {
    play_share(0);
}

#[test]
fn second_quarter() {
    play_share(1);
}

#[test]
fn third_quarter() {
    play_share(2);
}

#[test]
fn fourth_quarter() {
    play_share(3);
}
