//! The checker: parse, conform to the schema, read what is included, then run the rules.
//!
//! A faulty value is reported once, marked broken and replaced by a stand-in, so every later rule
//! still runs, and keeps quiet about whatever rests on that value.

mod conform;
mod includes;
mod misfits;
mod model_choice;
mod parse;
mod report;
mod rules;
mod tree;
mod unknown_keys;
mod words;

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

pub use self::includes::MAX_FILE_BYTES;
use self::report::{Finding, Report, has_errors};
pub use self::rules::addresses::is_loopback;
pub use self::rules::features::Feature;
use self::tree::Document;
use crate::shape::{self, Shape};
use crate::{Checked, Definition, Diagnostic, Diagnostics, Program, codes};

/// A definition that passed.
#[derive(Clone, Debug)]
pub struct Accepted {
    /// The definition.
    pub definition: Checked,
    /// What is doubtful about it.
    pub warnings: Vec<Diagnostic>,
    /// The cargo features of `gantry-runtime` that it needs, each with the error to give if that
    /// feature is off.
    pub features: Vec<(Feature, Diagnostic)>,
}

/// The result of a check.
#[derive(Debug)]
pub struct Verdict {
    /// The definition, or why it was refused.
    pub result: Result<Accepted, Diagnostics>,
    /// The absolute path of every file that was read, whatever the result.
    pub files: Vec<PathBuf>,
}

/// Checks the definition in a file, and all that it includes.
pub fn check_file(path: impl AsRef<Path>) -> Result<Accepted, Diagnostics> {
    Checker::default().file(path.as_ref()).result
}

/// Checks a definition as if `text` were in the file `path`, which need not exist: diagnostics
/// name it, and included files are found beside it.
pub fn check_text(text: &str, path: impl AsRef<Path>) -> Result<Accepted, Diagnostics> {
    Checker::default().text(text, path.as_ref()).result
}

/// A check with more than [`check_file`] knows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Checker<'a> {
    /// The folder that paths are relative to; by default the working directory. Diagnostics leave
    /// it out.
    pub folder: Option<&'a Path>,
    /// The Rust side. Without it, names that Rust might supply are warnings and not errors.
    pub program: Option<&'a Program>,
}

impl Checker<'_> {
    /// Checks the definition in a file.
    pub fn file(self, path: &Path) -> Verdict {
        let mut session = self.session();
        let file = session.read_top(path);
        session.conclude(file, path, self.program)
    }

    /// Checks a definition as if `text` were in the file `path`.
    pub fn text(self, text: &str, path: &Path) -> Verdict {
        let mut session = self.session();
        let file = session.admit_top(text, path);
        session.conclude(file, path, self.program)
    }

    fn session(self) -> Session {
        Session {
            folder: self.folder.map(Path::to_owned).unwrap_or_default(),
            ..Session::default()
        }
    }
}

/// The state of one check, across all the files that it reads.
#[derive(Default)]
struct Session {
    folder: PathBuf,
    report: Report,
    /// Every file read so far, in order, with repeats.
    files: Vec<PathBuf>,
    /// The definitions being checked, outermost first.
    callers: Vec<PathBuf>,
    agents_read: usize,
    features: Vec<(Feature, Finding)>,
}

impl Session {
    fn conclude(mut self, file: Option<usize>, path: &Path, program: Option<&Program>) -> Verdict {
        self.callers
            .extend(self.files.first().map(|top| includes::identity(top)));
        let definition = file.and_then(|file| self.definition(file, path, program));
        let files = self.files_since(0);
        let (features, if_missing): (Vec<_>, Vec<_>) = self.features.into_iter().unzip();
        let (diagnostics, if_missing) = self.report.finish(if_missing);
        let result = match definition {
            Some(definition) if !has_errors(&diagnostics) => Ok(Accepted {
                definition: Checked::new(definition, files.clone()),
                warnings: diagnostics,
                features: features.into_iter().zip(if_missing).collect(),
            }),
            _ => Err(Diagnostics(diagnostics)),
        };
        Verdict { result, files }
    }

    fn definition(
        &mut self,
        file: usize,
        path: &Path,
        program: Option<&Program>,
    ) -> Option<Definition> {
        let (document, mut definition) = self.load::<Definition>(file, &shape::DEFINITION)?;
        let root = document.root();
        let included = self.include_all(&mut definition, root, path);
        let mut context = rules::Context {
            definition: &definition,
            root,
            program,
            report: &mut self.report,
        };
        context.check(&included);
        for (feature, finding) in context.features() {
            if self.features.iter().all(|(other, _)| *other != feature) {
                self.features.push((feature, finding));
            }
        }
        if let Some(desktop) = definition
            .tools
            .desktop
            .as_mut()
            .filter(|desktop| desktop.sources.is_empty())
        {
            let sources = definition
                .perception
                .iter()
                .filter(|(_, source)| source.is_desktop());
            desktop.sources = sources.map(|(name, _)| name.clone()).collect();
        }
        Some(definition)
    }

    fn load<T: DeserializeOwned>(&mut self, file: usize, shape: &Shape) -> Option<(Document, T)> {
        let mut document = parse::parse(file, &mut self.report)?;
        if let Some(finding) = other_kind_of_file(&document, shape) {
            self.report.add(finding);
            return None;
        }
        let mut conform = conform::Conform {
            report: &mut self.report,
            file,
            whole: shape,
            call: None,
        };
        let value = conform.value(&mut document.root, shape, "")?;
        match serde_json::from_value(value) {
            Ok(typed) => Some((document, typed)).filter(|_| !self.report.is_full()),
            Err(error) => {
                let finding = codes::WRONG_TYPE.at(document.root().value(), error.to_string());
                self.report
                    .add(finding.help("compare the file with `gantry schema`"));
                None
            }
        }
    }

    fn files_since(&self, start: usize) -> Vec<PathBuf> {
        let distinct: indexmap::IndexSet<&PathBuf> = self.files[start..].iter().collect();
        distinct.into_iter().cloned().collect()
    }
}

/// A flow where a definition belongs, or the reverse, is one mistake and not one for each key.
fn other_kind_of_file(document: &Document, shape: &Shape) -> Option<Finding> {
    let (agent, steps) = (document.root().get("agent"), document.root().get("steps"));
    let wants_definition = std::ptr::eq(shape, &*shape::DEFINITION);
    match (wants_definition, agent.is_given(), steps.is_given()) {
        (true, false, true) => {
            let finding = codes::WRONG_TYPE.at(
                steps.key(),
                "this file is a flow, not an agent's definition",
            );
            Some(finding.help(
                "use the definition that names it in `flow = \"...\"`; \
                 checking that checks the flow too",
            ))
        }
        (false, true, false) => {
            let finding = codes::WRONG_TYPE.at(
                agent.key(),
                "this file is an agent's definition, not a flow",
            );
            Some(finding.help(
                "point `flow` at a file of `[[steps]]`, such as `gantry run --record` writes",
            ))
        }
        _ => None,
    }
}
