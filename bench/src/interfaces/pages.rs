//! The pages and clicks of the topic `browser`, through the interfaces in which Gantry runs the loop.

use std::thread::sleep;

use anyhow::{Context, Result, ensure};
use gantry_runtime::gantry_agent;
use gantry_runtime::testing::find_ref;
use serde_json::json;

use super::player::Player;
use super::{Interface, Subject, Times};
use crate::copy::in_scratch;
use crate::web::browser::{BEFORE_A_CLICK, BETWEEN_LOOKS, CLICKS};
use crate::web::corpus::{Corpus, FORM, PAGES, VEC};

#[gantry_agent("agents/browser.toml")]
struct BrowserAgent;

pub fn run() -> Result<()> {
    in_scratch("pages", || {
        let (corpus, mut times) = (Corpus::serve()?, Times::default());
        let subject = Subject::new("browser", BrowserAgent.agent().engine())?;
        for interface in Interface::RUNS {
            let player = &mut Player::new(subject.start(interface)?, interface, 1, &mut times);
            observe(player, &corpus)?;
            click(player, &corpus)?;
        }
        times.print("Real pages");
        Ok(())
    })
}

fn observe(p: &mut Player, corpus: &Corpus) -> Result<()> {
    for page in PAGES {
        let url = corpus.url(&format!("{page}?tick"));
        p.call("browser_navigate", json!({ "url": url }))?;
        let mut look = |label| {
            sleep(BETWEEN_LOOKS);
            p.time(label, "browser_observe", json!({}))
        };
        look("Observation, median page")?;
        if page == VEC {
            (0..3).try_for_each(|_| look("Observation, docs of `Vec`").map(drop))?;
        }
    }
    Ok(())
}

fn click(p: &mut Player, corpus: &Corpus) -> Result<()> {
    // The last would time only the page's own timer again.
    for (what, page, role, name) in CLICKS.into_iter().take(CLICKS.len() - 1) {
        for round in 0..3 {
            let url = corpus.url(&format!("{page}?{round}"));
            p.call("browser_navigate", json!({ "url": url }))?;
            sleep(BEFORE_A_CLICK);
            let found = p.call("browser_find", json!({ "name": name }))?;
            let best = found.lines().find_map(|line| find_ref(line, role, name));
            let best = best.with_context(|| format!("no {name} in {found}"))?;
            let result = p.time(
                &format!("Click {what}"),
                "browser_click",
                json!({ "ref": best }),
            )?;
            ensure!(page != FORM || result.contains("Saved."), "{result}");
        }
    }
    Ok(())
}
