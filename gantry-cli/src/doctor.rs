//! `gantry doctor`: tries each part for real, with the smallest agent that uses it.

use std::process::ExitCode;

use anyhow::{Context as _, Result, bail, ensure};
use gantry_runtime::{CancellationToken, Content, GantryEngine, Job};
use gantry_spec::{ModelConfig, Provider};
use serde_json::json;

use crate::{exit_status, signals, terminal};

const PAGE: &str = "[perception.page]\nkind = \"web_page\"";
const SCREEN: &str = "[perception.screen]\nkind = \"desktop_screen\"";
const TREE: &str = "[perception.app]\nkind = \"desktop_ax_tree\"";

pub async fn execute() -> Result<ExitCode> {
    let cancel = signals::cancel_on_signal()?;
    let browser = sees(PAGE, &cancel).await;
    let sandbox = confines().await;
    let healthy = browser.is_ok() && sandbox.is_ok();
    // Many agents need none of the rest, so lacking it is no failure.
    let mut findings = vec![
        ("browser".to_owned(), "FAILED", browser),
        ("shell sandbox".to_owned(), "FAILED", sandbox),
        ("display".to_owned(), "absent", sees(SCREEN, &cancel).await),
    ];
    if cfg!(feature = "desktop") {
        findings.push((
            "accessibility".to_owned(),
            "absent",
            sees(TREE, &cancel).await,
        ));
    }
    for model in Provider::ALL.map(|provider| ModelConfig::new(provider, "any")) {
        if model.key_env().is_some() {
            let key = gantry_runtime::providers::connect(&model)
                .map(drop)
                .map_err(Into::into);
            findings.push((format!("{} key", model.provider.name()), "absent", key));
        }
    }
    for (part, otherwise, finding) in findings {
        terminal::result(match finding {
            Ok(()) => format!("ok      {part}"),
            Err(cause) => format!("{otherwise}  {part}: {cause}"),
        })?;
    }
    Ok(exit_status(healthy))
}

fn engine(tables: &str) -> Result<GantryEngine> {
    let checked = gantry_spec::check_text(
        &format!("[agent]\nname = \"doctor\"\n{tables}"),
        "doctor.toml",
    )?;
    Ok(GantryEngine::new(checked.definition))
}

async fn sees(source: &str, cancel: &CancellationToken) -> Result<()> {
    match engine(source)?
        .cancel_on(cancel.clone())
        .preview(Job::new())
        .await?
        .failure
    {
        Some(failure) => bail!(failure),
        None => Ok(()),
    }
}

async fn confines() -> Result<()> {
    let workspace = tempfile::tempdir()?;
    let path = workspace
        .path()
        .to_str()
        .context("the path of the temporary folder is not UTF-8")?;
    let shell = format!("[tools.shell]\nworkspace = {}", toml::Value::from(path));
    let mut session = engine(&shell)?.session().await?;
    let result = session
        .call("shell_run", json!({ "command": "true" }))
        .await;
    session.close().await;
    ensure!(!result.is_error, Content::text_of(&result.content));
    Ok(())
}
