//! Keys and passwords written where the name of a variable belongs, or anywhere else.

use indexmap::IndexMap;

use super::Context;
use crate::check::report::{Report, Spot};
use crate::check::tree::Place;
use crate::check::words::code;
use crate::{codes, template};

/// How the keys of well-known services begin.
const KEY_PREFIXES: &[&str] = &[
    "sk-",
    "sk_live_",
    "gsk_",
    "ghp_",
    "gho_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "AIza",
    "hf_",
];
/// How the names of variables that hold a credential end.
const CREDENTIAL_ENDINGS: &[&str] = &[
    "TOKEN",
    "SECRET",
    "PASSWORD",
    "API_KEY",
    "APIKEY",
    "ACCESS_KEY",
    "SECRET_KEY",
    "PRIVATE_KEY",
];

fn is_key_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_')
}

/// Whether text has a long run of mixed letters and digits, as keys do and words do not.
fn looks_random(text: &str) -> bool {
    let is_mixed = |run: &str| {
        run.contains(|c: char| c.is_ascii_digit())
            && run.contains(|c: char| c.is_ascii_alphabetic())
    };
    text.split(['-', '_'])
        .any(|run| run.len() >= 16 && is_mixed(run))
}

/// Reports every well-known kind of key in a file, comments included.
pub fn scan(file: usize, report: &mut Report) {
    let text = report.text(file);
    let mut keys = Vec::new();
    for prefix in KEY_PREFIXES {
        for (start, _) in text
            .match_indices(prefix)
            .filter(|(at, _)| !text[..*at].ends_with(is_key_char))
        {
            let end = text[start..]
                .find(|c| !is_key_char(c))
                .map_or(text.len(), |length| start + length);
            if looks_random(&text[start..end]) {
                keys.push(start..end);
            }
        }
    }
    for span in keys {
        let finding =
            codes::KEY_IN_FILE.at(Spot::new(file, span), "an API key is written into the file");
        report.add(finding.help(
            "put it in an environment variable, and name that in `api_key_env` or a \
             `[secrets.NAME]` table",
        ));
    }
}

pub fn names_a_credential(variable: &str) -> bool {
    let variable = variable.to_uppercase();
    CREDENTIAL_ENDINGS
        .iter()
        .any(|ending| variable.ends_with(ending))
}

impl Context<'_> {
    /// Checks that `place` holds the name of an environment variable, and not its value.
    pub(super) fn variable_name(&mut self, place: Place<'_>) {
        let Some(text) = place.text() else { return };
        let bare = text.trim_matches(['$', '{', '}', '%']);
        if text.is_empty()
            || (bare != text
                && template::is_name(bare)
                && !looks_random(bare)
                && bare == bare.to_uppercase())
        {
            let finding = codes::ILLEGAL_NAME.at(
                place.value(),
                format!("{} is not the name of an environment variable", code(text)),
            );
            self.add(finding.help(format!(
                "write the bare name: `\"{}\"`",
                if bare.is_empty() { "MY_KEY" } else { bare }
            )));
        } else if !template::is_name(text) || looks_random(text) {
            let finding = codes::KEY_IN_FILE.at(
                place.value(),
                "this looks like a credential, where the name of an environment variable belongs",
            );
            self.add(finding.help(
                "put the value in a variable, and write its name here, such as `\"MY_KEY\"`",
            ));
        }
    }

    /// Checks the `env` and `pass_env` of a table.
    pub(super) fn environment(&mut self, table: Place<'_>, env: &IndexMap<String, String>) {
        for (name, value) in env {
            let place = table.get("env").get(name);
            if name.is_empty() || name.contains(['=', '\0']) {
                let finding = codes::ILLEGAL_NAME.at(
                    place.key(),
                    format!("{} is not the name of an environment variable", code(name)),
                );
                self.add(finding.help("use letters, digits and `_`"));
            } else if names_a_credential(name) && !value.is_empty() {
                let finding = codes::KEY_IN_FILE.at(
                    place.value(),
                    format!("the value of {} is written into the file", code(name)),
                );
                self.add(finding.help(format!(
                    "set it in your environment, and write `pass_env = [\"{name}\"]`"
                )));
            }
        }
        for place in table.get("pass_env").children() {
            self.variable_name(place);
        }
    }
}
