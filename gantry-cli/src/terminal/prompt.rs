//! Approval at the terminal.

use std::io::{self, IsTerminal as _, Write as _};

use gantry_runtime::{Approval, ApprovalRequest, GantryEngine};
use indicatif::ProgressBar;

use super::STRONG;

/// Lets the person at the terminal approve calls, if there is one. `progress` holds still meanwhile.
pub fn with_prompt(engine: GantryEngine, progress: ProgressBar) -> GantryEngine {
    if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
        return engine;
    }
    let one_at_a_time = std::sync::Arc::new(tokio::sync::Mutex::new(()));
    engine.approver(move |request: ApprovalRequest| {
        let (progress, turn) = (progress.clone(), one_at_a_time.clone().lock_owned());
        async move {
            let _turn = turn.await;
            // `suspend` would hold the bar's lock, and so keep Ctrl-C from ending the run.
            progress.set_draw_target(indicatif::ProgressDrawTarget::hidden());
            let answer = tokio::task::spawn_blocking(move || ask(&request)).await;
            progress.set_draw_target(indicatif::ProgressDrawTarget::stderr());
            decide(answer.ok().and_then(Result::ok).unwrap_or_default().trim())
        }
    })
}

fn ask(request: &ApprovalRequest) -> io::Result<String> {
    write!(
        anstream::stderr(),
        "\n{STRONG}Allow this call?{STRONG:#}\n  {request}\n[y]es, [N]o, or what to do instead: "
    )?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(answer)
}

fn decide(answer: &str) -> Approval {
    match answer.to_lowercase().as_str() {
        "y" | "yes" => Approval::Granted,
        "" | "n" | "no" => Approval::Denied("the user said no".into()),
        _ => Approval::Denied(format!("the user said {answer:?}")),
    }
}
