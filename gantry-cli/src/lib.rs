//! The `gantry` command. Results go to stdout and progress to stderr. The exit status is 0 on
//! success, 1 if there were errors or the run did not finish, and 2 on wrong usage.

mod arguments;
mod batch;
mod check;
mod doctor;
mod flow_file;
mod mcp;
mod new;
mod observe;
mod reference;
mod report;
mod run;
mod signals;
#[cfg(feature = "otlp")]
mod telemetry;
mod terminal;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory as _, Parser};
use gantry_runtime::StartError;

/// LLM agents that see and operate browsers, desktops and shells.
#[derive(Parser)]
#[command(name = "gantry", version)]
enum Command {
    /// Write a definition, or a whole crate, that runs as it is
    New(new::New),
    /// Check definitions, by the same rules as the compiler
    Check(check::Check),
    /// Explain a diagnostic, with an example and its fix
    Explain(reference::Explain),
    /// Print the JSON Schema of a definition, for editors
    Schema(reference::Schema),
    /// Run an agent
    Run(run::Run),
    /// Show what the model would be sent first, and what it costs
    Observe(observe::Observe),
    /// Serve an agent's tools, guards and secrets to an MCP client over stdio
    Mcp(mcp::Mcp),
    /// Go on with a run that was stopped
    Resume(run::Resume),
    /// Write a run's report, as one HTML page
    Report(report::Report),
    /// Run an agent once for each row of a CSV or JSON Lines file
    Batch(batch::BatchArgs),
    /// Check the browser, the sandbox, the display and the keys
    Doctor,
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    dispatch(Command::parse()).unwrap_or_else(|error| {
        let start = error.downcast_ref::<StartError>();
        match start {
            Some(StartError::Definition(diagnostics)) => terminal::say(diagnostics.render(true)),
            _ => terminal::error(format_args!("{error:#}")),
        }
        let usage = error.is::<arguments::WrongUsage>()
            || matches!(start, Some(StartError::Input { .. } | StartError::NoTask));
        ExitCode::from(if usage { 2 } else { 1 })
    })
}

fn dispatch(command: Command) -> Result<ExitCode> {
    match command {
        Command::New(new) => new.execute(),
        Command::Check(check) => check.execute(),
        Command::Explain(explain) => explain.execute(),
        Command::Schema(schema) => schema.execute(),
        Command::Run(run) => block_on(run.execute()),
        Command::Observe(observe) => block_on(observe.execute()),
        Command::Mcp(mcp) => block_on(mcp.execute()),
        Command::Resume(resume) => block_on(resume.execute()),
        Command::Report(report) => report.execute(),
        Command::Batch(batch) => block_on(batch.execute()),
        Command::Doctor => block_on(doctor::execute()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "gantry", &mut script);
            terminal::result(String::from_utf8_lossy(&script))?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

fn exit_status(succeeded: bool) -> ExitCode {
    if succeeded {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

fn block_on(command: impl Future<Output = Result<ExitCode>>) -> Result<ExitCode> {
    #[cfg(feature = "otlp")]
    let _exporter = telemetry::Exporter::from_environment()?;
    // One thread is quickest: a step is a chain of short waits on other processes.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let status = runtime.block_on(command);
    // Tasks are dropped, and so clean up; a read of stdin would be waited on for ever.
    runtime.shutdown_timeout(std::time::Duration::from_millis(100));
    status
}
