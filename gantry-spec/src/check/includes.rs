//! Reads a definition's own file and those that it names.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::report::Spot;
use super::tree::{Document, Place};
use super::words::{code, typo_of};
use super::{Session, rules};
use crate::{Checked, Definition, Flow, Program, codes, shape};

/// The size of the largest definition or included file.
pub const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_AGENT_DEPTH: usize = 16;
/// Counts each use, since an agent that two others call is compiled in twice.
const MAX_AGENTS: usize = 256;

/// The included files that have rules of their own.
#[derive(Default)]
pub struct Included {
    pub instructions: Option<usize>,
    pub flow: Option<Document>,
}

impl Session {
    pub(super) fn read_top(&mut self, path: &Path) -> Option<usize> {
        let spot = self.whole_file(path);
        self.read(path, spot)
    }

    pub(super) fn admit_top(&mut self, text: &str, path: &Path) -> Option<usize> {
        let spot = self.whole_file(path);
        self.admit(text.as_bytes(), path, spot)
    }

    /// Somewhere to point when a file has no text to show.
    fn whole_file(&mut self, path: &Path) -> Spot {
        let name = path.display().to_string();
        Spot::new(self.report.add_source(name, String::new()), 0..0)
    }

    fn read(&mut self, path: &Path, named_at: Spot) -> Option<usize> {
        let full = self.folder.join(path);
        let mut bytes = Vec::new();
        let read = File::open(&full)
            .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
        if let Err(error) = read {
            let (cause, help) = match error.kind() {
                io::ErrorKind::NotFound => ("it does not exist".into(), help_for_missing(&full)),
                kind => (kind.to_string(), "name a file that can be read".into()),
            };
            let message = format!("cannot read `{}`: {cause}", path.display());
            self.report
                .add(codes::UNREADABLE_FILE.at(named_at, message).help(help));
            return None;
        }
        // Links are kept, so that the runtime can protect the link as well as what it leads to.
        self.files.push(std::path::absolute(&full).unwrap_or(full));
        self.admit(&bytes, path, named_at)
    }

    fn admit(&mut self, bytes: &[u8], path: &Path, named_at: Spot) -> Option<usize> {
        let name = path.display().to_string();
        let finding = match std::str::from_utf8(bytes) {
            _ if bytes.len() > MAX_FILE_BYTES => codes::TOO_LARGE
                .at(named_at, format!("`{name}` is larger than 1 MiB"))
                .help("check that this is the right file, or shorten it"),
            Err(_) => codes::UNREADABLE_FILE
                .at(named_at, format!("`{name}` is not UTF-8 text"))
                .help("save it with the UTF-8 encoding"),
            Ok(text) => {
                let file = self.report.add_source(
                    name,
                    text.trim_start_matches('\u{feff}').replace("\r\n", "\n"),
                );
                rules::credentials::scan(file, &mut self.report);
                return Some(file);
            }
        };
        self.report.add(finding);
        None
    }

    /// Reads the file that `place` names, beside the definition at `path`.
    fn include(&mut self, place: Place<'_>, path: &Path) -> Option<usize> {
        let name = place.text().filter(|_| !place.is_broken())?;
        self.read(&beside(path, name), place.value())
    }

    /// Fills in what `definition` takes from other files.
    pub(super) fn include_all(
        &mut self,
        definition: &mut Definition,
        root: Place<'_>,
        path: &Path,
    ) -> Included {
        let agent = root.get("agent");
        let mut included = Included {
            instructions: self.include(agent.get("instructions_file"), path),
            flow: None,
        };
        if let Some(file) = included.instructions {
            definition.agent.instructions = Some(self.report.text(file).to_owned());
        }
        let flow = self
            .include(agent.get("flow"), path)
            .and_then(|file| self.load::<Flow>(file, &shape::FLOW));
        (included.flow, definition.flow) = flow.unzip();
        if agent.get("output_schema").text().is_some() {
            definition.agent.output_schema = self
                .include(agent.get("output_schema"), path)
                .and_then(|file| self.json(file));
        }
        for (name, tool) in &mut definition.tools.agents {
            tool.definition = self.nested(root.path("tools.agents").get(name).get("file"), path);
        }
        included
    }

    fn json(&mut self, file: usize) -> Option<Value> {
        let text = self.report.text(file);
        let error = match serde_json::from_str(text) {
            Ok(value) => return Some(value),
            Err(error) => error,
        };
        let line: usize = text
            .split_inclusive('\n')
            .take(error.line().saturating_sub(1))
            .map(str::len)
            .sum();
        let at = line + error.column().saturating_sub(1);
        let finding = codes::OUTPUT_SCHEMA.at(
            Spot::new(file, at..at + 1),
            format!("the output schema is not JSON: {error}"),
        );
        self.report.add(finding.help("correct the JSON"));
        None
    }

    fn nested(&mut self, place: Place<'_>, caller: &Path) -> Option<Checked> {
        self.agents_read += 1;
        if self.callers.len() > MAX_AGENT_DEPTH || self.agents_read > MAX_AGENTS {
            if self.agents_read <= MAX_AGENTS + 1 {
                let message = format!(
                    "agents call more than {MAX_AGENTS} others, or more than {MAX_AGENT_DEPTH} deep"
                );
                self.report.add(
                    codes::TOO_LARGE
                        .at(place.value(), message)
                        .help("use fewer agents"),
                );
            }
            return None;
        }
        let start = self.files.len();
        let file = self.include(place, caller)?;
        let identity = identity(&self.files[start]);
        if let Some(first) = self.callers.iter().position(|other| *other == identity) {
            let chain = self.callers[first..].iter().chain([&identity]);
            let chain: Vec<_> = chain
                .map(|path| code(&path.file_name().unwrap_or_default().to_string_lossy()))
                .collect();
            let finding = codes::AGENT_CYCLE.at(
                place.value(),
                format!(
                    "agents call each other in a circle: {}",
                    chain.join(" calls ")
                ),
            );
            self.report
                .add(finding.help("remove this table, or another in the circle"));
            return None;
        }
        self.callers.push(identity);
        let program = Program {
            is_called: true,
            ..Program::default()
        };
        let definition = self.definition(file, &beside(caller, place.text()?), Some(&program));
        self.callers.pop();
        Some(Checked::new(definition?, self.files_since(start)))
    }
}

/// The same for every path to one file.
pub fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn beside(path: &Path, name: &str) -> PathBuf {
    path.parent().unwrap_or(path).join(name)
}

fn help_for_missing(path: &Path) -> String {
    let folder = path
        .parent()
        .filter(|folder| *folder != Path::new(""))
        .unwrap_or(Path::new("."));
    let entries = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .take(1000);
    let mut siblings: Vec<String> = entries
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    siblings.sort();
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    match typo_of(&name, siblings.iter().map(String::as_str)) {
        Some(meant) => format!("did you mean {}?", code(meant)),
        None => "create the file, or correct the path".into(),
    }
}
