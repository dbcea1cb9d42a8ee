//! Compares the roles and names in Gantry's views with Chromium's own accessibility tree.

use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use crate::mcp::McpClient;

/// The tables of an agent whose pages can be asked for their accessibility tree.
pub const DEFINITION: &str = r#"max_result_chars = 100000
[perception.page]
kind = "web_page"
args = ["--enable-blink-features=ComputedAccessibilityInfo", "--force-renderer-accessibility"]
[tools.browser]
web_page = "page"
evaluate = true
"#;

/// Roles that Gantry gives to what is no control in the accessibility tree.
const OWN_ROLES: &str = "clickable draggable scrollable text frame canvas embed video audio img heading row listitem dialog menu";

/// The folder of the toolchain's documentation, which serves as real pages.
pub fn rust_docs() -> PathBuf {
    let output = Command::new("rustc")
        .args(["--print", "sysroot"])
        .output()
        .expect("rustc runs");
    let docs =
        PathBuf::from(String::from_utf8_lossy(&output.stdout).trim()).join("share/doc/rust/html");
    assert!(docs.exists(), "run `rustup component add rust-docs`");
    docs
}

/// The tally over the views compared so far.
#[derive(Debug, Default)]
pub struct Agreement {
    /// Controls with the same role and name on both sides.
    pub agreed: usize,
    /// The others: shown by Gantry alone, or within the pointer's reach and not shown.
    pub differences: Vec<String>,
}

impl Agreement {
    /// Opens `url`, and compares its first `screens` screens.
    pub fn compare(&mut self, gantry: &mut McpClient, url: &str, screens: usize) {
        gantry.call("browser_navigate", json!({ "url": url }));
        for _ in 0..screens {
            let view = gantry.call("browser_observe", json!({})).text;
            let answer = gantry
                .call(
                    "browser_evaluate",
                    json!({ "script": include_str!("oracle.js") }),
                )
                .text;
            let listed = answer
                .lines()
                .find(|line| line.starts_with('['))
                .unwrap_or(&answer);
            let mut theirs: Vec<(String, String, bool)> =
                serde_json::from_str(listed).unwrap_or_else(|_| panic!("{url}: {answer}"));
            theirs.sort_by_key(|(_, _, reachable)| !reachable);
            for (role, name) in view.lines().filter_map(control) {
                match theirs
                    .iter()
                    .position(|other| other.0 == role && other.1 == name)
                {
                    Some(at) => {
                        theirs.remove(at);
                        self.agreed += 1;
                    }
                    None => self
                        .differences
                        .push(format!("{url}: only Gantry has {role} {name:?}")),
                }
            }
            let missed = theirs.iter().filter(|(_, _, reachable)| *reachable);
            self.differences.extend(
                missed.map(|(role, name, _)| format!("{url}: only Chromium has {role} {name:?}")),
            );
            if gantry.call("browser_scroll", json!({})).is_error {
                break;
            }
        }
    }

    /// The share that agrees. A control whose names differ counts against it twice.
    pub fn share(&self) -> f64 {
        self.agreed as f64 / (self.agreed + self.differences.len()) as f64
    }
}

fn control(line: &str) -> Option<(&str, String)> {
    let mut words = line.trim_start().splitn(3, ' ');
    words.next()?.strip_prefix('e')?.parse::<u64>().ok()?;
    let role = words
        .next()
        .filter(|role| !OWN_ROLES.split(' ').any(|own| own == *role))?;
    let rest = words
        .next()
        .filter(|rest| rest.starts_with('"'))
        .unwrap_or("\"\"");
    Some((
        role,
        serde_json::Deserializer::from_str(rest)
            .into_iter()
            .next()?
            .ok()?,
    ))
}
