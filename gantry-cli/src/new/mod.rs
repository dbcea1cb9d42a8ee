//! `gantry new`.

mod runtime_source;

use std::fs;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, Result, ensure};
use clap::Args;

use self::runtime_source::runtime_source;
use crate::terminal;

const SCHEMA_FILE: &str = "gantry.schema.json";
/// Cargo refuses a binary that is named as one of its own folders.
const RESERVED_BY_CARGO: [&str; 4] = ["build", "deps", "examples", "incremental"];

#[derive(Args)]
pub struct New {
    /// The agent's name, which may follow a folder: `invoices`, `agents/invoices`
    #[arg(value_parser = folder_and_name)]
    name: (PathBuf, String),
    /// Write a whole Rust crate, in a folder of that name, instead of a definition alone
    #[arg(long = "crate")]
    whole_crate: bool,
}

fn folder_and_name(text: &str) -> Result<(PathBuf, String), &'static str> {
    let path = Path::new(text.strip_suffix(".toml").unwrap_or(text));
    let is_name = |name: &&str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
    };
    let name = path
        .file_name()
        .and_then(|name| name.to_str())
        .filter(is_name);
    let name =
        name.ok_or("a name starts with a letter, and has only letters, digits, `-` and `_`")?;
    Ok((path.with_file_name(""), name.to_owned()))
}

impl New {
    pub fn execute(self) -> Result<ExitCode> {
        let (parent, name) = self.name;
        ensure!(
            !(self.whole_crate && RESERVED_BY_CARGO.contains(&name.as_str())),
            "cargo builds no program named `{name}`; choose another name"
        );
        let root = parent.join(&name);
        let folder = if self.whole_crate {
            root.join("agents")
        } else {
            parent
        };
        let definition = folder.join(format!("{name}.toml"));
        let named = |template: &str| template.replace("AGENT_NAME", &name);
        let mut files = vec![
            (definition.clone(), named(include_str!("agent.toml.in"))),
            (
                folder.join(format!("flows/{name}.toml")),
                named(include_str!("flow.toml.in")),
            ),
        ];
        if self.whole_crate {
            files.extend([
                (
                    root.join("Cargo.toml"),
                    named(include_str!("Cargo.toml.in"))
                        .replace("RUNTIME_SOURCE", &runtime_source()),
                ),
                (root.join("src/main.rs"), named(include_str!("main.rs.in"))),
                (root.join(".gitignore"), "/target\n".into()),
            ]);
        }
        for (path, _) in &files {
            ensure!(
                path.symlink_metadata().is_err(),
                "{} already exists; choose another name",
                path.display()
            );
        }
        // The definitions of one folder share the schema.
        let schema = folder.join(SCHEMA_FILE);
        if schema.symlink_metadata().is_err() {
            files.push((schema, format!("{:#}\n", gantry_spec::schema::definition())));
        }
        for (path, text) in &files {
            create(path, text).with_context(|| format!("cannot write {}", path.display()))?;
            terminal::result(path.display())?;
        }
        if self.whole_crate {
            terminal::say(format_args!("Next: cd {} && cargo run", root.display()));
        } else {
            terminal::say(format_args!("Next: gantry run {}", definition.display()));
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn create(path: &Path, text: &str) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::File::create_new(path)?.write_all(text.as_bytes())
}
