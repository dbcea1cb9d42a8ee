//! Copies of this program, for work that needs another environment or working directory.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::measure::gantry;

const ROLE: &str = "GANTRY_BENCH_ROLE";
/// The secret that the definitions name, and keys that only stand-in models are sent.
const VARIABLES: [(&str, &str); 3] = [
    ("BENCH_TOKEN", "tok-3f9a/Qz7+Lm2"),
    ("ANTHROPIC_API_KEY", "stand-in-key"),
    ("OPENAI_API_KEY", "stand-in-key"),
];

/// A copy that does the part `role` of `topic`.
pub fn command(topic: &str, role: &str) -> Result<Command> {
    let mut copy = Command::new(std::env::current_exe()?);
    copy.arg(topic).env(ROLE, role).envs(VARIABLES);
    Ok(copy)
}

/// This process's part, if it is a copy.
pub fn role() -> Option<String> {
    std::env::var(ROLE).ok()
}

/// Runs a copy to a successful end.
pub fn run(copy: &mut Command) -> Result<()> {
    ensure!(copy.status()?.success(), "the topic failed");
    Ok(())
}

/// Does `work` in a copy that has an empty working directory, and `gantry` on its path.
pub fn in_scratch(topic: &str, work: fn() -> Result<()>) -> Result<()> {
    if role().is_some() {
        return work();
    }
    let folder = tempfile::tempdir()?;
    let path = std::env::var_os("PATH").unwrap_or_default();
    let path = [gantry()?.with_file_name("")]
        .into_iter()
        .chain(std::env::split_paths(&path));
    run(command(topic, "scratch")?
        .current_dir(&folder)
        .env("PATH", std::env::join_paths(path)?))
}
