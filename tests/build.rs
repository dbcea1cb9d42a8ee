//! Puts every definition in `agents/` through `#[gantry_agent]`, so that none can be forgotten.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::{env, fs};

use gantry_spec::Feature;

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=../agents");
    let mut files: Vec<PathBuf> = fs::read_dir("../agents")
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect();
    files.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "toml")
    });
    files.sort();

    let mut tests = String::new();
    for path in files {
        let name = path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .replace(['-', '.'], "_");
        let accepted = gantry_spec::check_file(&path).ok();
        if accepted
            .iter()
            .flat_map(|accepted| &accepted.features)
            .any(|(feature, _)| *feature == Feature::Desktop)
        {
            tests.push_str("#[cfg(feature = \"desktop\")] ");
        }
        let needs_rust = accepted
            .iter()
            .flat_map(|accepted| &accepted.warnings)
            .any(|warning| warning.code == "G505");
        let _ = writeln!(
            tests,
            "{}!({name}, {path:?});",
            if needs_rust {
                "has_rust_side"
            } else {
                "compiles"
            }
        );
    }
    fs::write(
        Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("agents.rs"),
        tests,
    )
}
