//! Where a new crate gets `gantry-runtime` from.

use std::fs;
use std::path::Path;

/// The runtime that this command was built with: the same commit after `cargo install --git`, its
/// sources if they lie beside this crate's, and otherwise the published version.
pub fn runtime_source() -> String {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("gantry-runtime");
    let from_path = || {
        let path = sources
            .to_str()
            .filter(|_| sources.join("Cargo.toml").is_file())?;
        Some(format!("path = {}", toml::Value::from(path)))
    };
    // Cargo clears its checkouts away after a while, so a path into one would not last.
    let from_git = || {
        let command = std::env::current_exe().ok()?;
        git_source(&fs::read_to_string(command.parent()?.with_file_name(".crates.toml")).ok()?)
    };
    let version = format!("version = \"{}\"", env!("CARGO_PKG_VERSION"));
    match from_git().or_else(from_path) {
        Some(place) => format!("{version}, {place}"),
        None => version,
    }
}

/// Where this crate came from, if cargo's record of `installed` programs says that it was git.
fn git_source(installed: &str) -> Option<String> {
    const ENTRY: &str = concat!(
        env!("CARGO_PKG_NAME"),
        " ",
        env!("CARGO_PKG_VERSION"),
        " (git+"
    );
    let installed: toml::Table = installed.parse().ok()?;
    let mut entries = installed.get("v1")?.as_table()?.keys();
    let source = entries.find_map(|entry| entry.strip_prefix(ENTRY)?.strip_suffix(')'))?;
    let (url, commit) = source.rsplit_once('#')?;
    let url = toml::Value::from(url.split('?').next()?);
    Some(format!("git = {url}, rev = {}", toml::Value::from(commit)))
}

#[cfg(test)]
mod tests {
    use super::git_source;

    #[test]
    fn only_an_install_from_git_gives_a_git_dependency() {
        let record = |source: &str| {
            let version = env!("CARGO_PKG_VERSION");
            format!(
                "[v1]\n\"other 1.0.0 (git+file:///x#1)\" = []\n\"gantry-cli {version} ({source})\" = [\"gantry\"]"
            )
        };
        assert_eq!(
            git_source(&record("git+https://example.com/gantry?branch=main#0a1b")).unwrap(),
            r#"git = "https://example.com/gantry", rev = "0a1b""#
        );
        assert_eq!(git_source(&record("path+file:///src/gantry-cli")), None);
    }
}
