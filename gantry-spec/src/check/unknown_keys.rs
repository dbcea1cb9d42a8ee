//! Works out what an unknown key was meant to be, and reads on as if it were that.

use indexmap::IndexMap;

use super::conform::Conform;
use super::report::Finding;
use super::tree::{Node, Raw};
use super::words::{closest, code, either, typo_of};
use crate::codes;
use crate::shape::{Key, Shape};

/// What other tools call our keys.
const SYNONYMS: &[(&str, &str)] = &[
    ("system", "instructions"),
    ("system_prompt", "instructions"),
    ("prompt", "instructions"),
    ("goal", "task"),
    ("max_iterations", "max_steps"),
    ("max_turns", "max_steps"),
    ("llm", "model"),
    ("model", "name"),
    ("id", "name"),
    ("sources", "perception"),
    ("endpoint", "base_url"),
    ("api_base", "base_url"),
    ("user_data_dir", "profile_dir"),
    ("cwd", "workspace"),
    ("root", "workspace"),
    ("bash", "shell"),
    ("source", "web_page"),
    ("tools", "require"),
];

/// Keys under which people paste a credential, and ours that name a variable instead.
const CREDENTIALS: &[&str] = &[
    "api_key",
    "apikey",
    "key",
    "token",
    "bearer_token",
    "password",
    "secret",
    "value",
];
const VARIABLE_KEYS: &[&str] = &["api_key_env", "bearer_token_env", "env"];

impl Conform<'_> {
    pub(super) fn resolve_unknown_keys(
        &mut self,
        entries: &mut IndexMap<String, Node>,
        keys: &[Key],
        path: &str,
    ) {
        let is_known = |name: &str| keys.iter().any(|key| key.name == name);
        let unknown: Vec<String> = entries
            .keys()
            .filter(|name| !is_known(name))
            .cloned()
            .collect();
        for name in unknown {
            if self.report.is_full() {
                return;
            }
            let mut node = entries[&name].clone();
            let (finding, meant) = match self.pasted_credential(&name, &node, keys) {
                Some((finding, key)) => {
                    node.broken = true;
                    (finding, Some(key))
                }
                None => self.unknown(&name, &node, keys, path),
            };
            self.report.add(finding);
            if let Some(key) = meant.filter(|key| !entries.contains_key(&key.name)) {
                // If the guess is wrong, faults in the value would be faults of our own making.
                node.broken |= !is_plausible(&node.raw, &key.shape);
                entries.insert(key.name.clone(), node);
            }
        }
    }

    fn pasted_credential<'k>(
        &self,
        name: &str,
        node: &Node,
        keys: &'k [Key],
    ) -> Option<(Finding, &'k Key)> {
        let is_credential =
            CREDENTIALS.contains(&name.to_lowercase().as_str()) && matches!(node.raw, Raw::Text(_));
        let names_a_variable = |key: &&Key| {
            VARIABLE_KEYS.contains(&key.name.as_str()) && matches!(key.shape, Shape::Text { .. })
        };
        let key = keys
            .iter()
            .find(names_a_variable)
            .filter(|_| is_credential && self.call.is_none())?;
        let finding = codes::KEY_IN_FILE.at(
            self.spot(&node.span),
            format!("{} writes a credential into the file", code(name)),
        );
        let help = format!(
            "put it in an environment variable, and name that instead: `{} = \"MY_KEY\"`",
            key.name
        );
        Some((finding.help(help), key))
    }

    fn unknown<'k>(
        &self,
        name: &str,
        node: &Node,
        keys: &'k [Key],
        path: &str,
    ) -> (Finding, Option<&'k Key>) {
        let names = keys.iter().map(|key| key.name.as_str());
        let synonym = SYNONYMS
            .iter()
            .find(|(theirs, ours)| *theirs == name && names.clone().any(|key| key == *ours));
        let homes = self.homes(name);
        let meant = synonym
            .map(|(_, ours)| *ours)
            .or_else(|| typo_of(name, names.clone()))
            .or_else(|| closest(name, names.clone()).filter(|_| homes.is_empty()));
        let help = match meant {
            Some(meant) => format!("did you mean `{meant}`?"),
            None if !homes.is_empty() => format!(
                "remove it here; {} belongs in {}",
                code(name),
                homes.join(" or ")
            ),
            None if keys.is_empty() => "remove it; nothing can be set here".into(),
            None => format!("remove it, or use {}", either(names)),
        };
        let message = match (&node.raw, self.call) {
            (_, Some((tool, _))) => format!("{} has no argument {}", code(tool), code(name)),
            (Raw::Table(_), _) => format!(
                "unknown table {}",
                code(&format!(
                    "[{}]",
                    format!("{path}.{name}").trim_start_matches('.')
                ))
            ),
            _ => format!("unknown key {} in {}", code(name), self.owner(path)),
        };
        let finding = self
            .finding(&codes::UNKNOWN_KEY, &node.key, message)
            .help(help);
        (
            finding,
            keys.iter().find(|key| Some(key.name.as_str()) == meant),
        )
    }

    /// The tables that do have a key of this name.
    fn homes(&self, name: &str) -> Vec<String> {
        let mut homes = Vec::new();
        self.whole.tables("", &mut |path, kind, keys| {
            if keys.iter().any(|key| key.name == name) {
                homes.push(match kind {
                    Some(kind) => format!("a `{}` source", kind.text),
                    None if path.is_empty() => "the top level of the file".into(),
                    None => format!("`[{path}]`"),
                });
            }
        });
        homes
    }
}

fn is_plausible(raw: &Raw, shape: &Shape) -> bool {
    match (raw, shape) {
        (Raw::Text(text), Shape::Word(words)) => words.iter().any(|word| word.text == *text),
        (Raw::Text(_), Shape::Text { .. })
        | (Raw::Boolean(_), Shape::Boolean)
        | (Raw::List(_), Shape::List { .. })
        | (Raw::Table(_), Shape::Table(_) | Shape::Named(_)) => true,
        _ => false,
    }
}
