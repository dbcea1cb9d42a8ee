//! The checker's entry points.

use std::path::{Path, PathBuf};

use crate::{Checked, Definition, Diagnostic, Diagnostics, ModelConfig, Provider, Severity};

/// A definition that passed.
#[derive(Clone, Debug)]
pub struct Accepted {
    /// The definition.
    pub definition: Checked,
    /// What is doubtful about it.
    pub warnings: Vec<Diagnostic>,
}

/// Checks the definition in a file, and all that it includes.
pub fn check_file(path: impl AsRef<Path>) -> Result<Accepted, Diagnostics> {
    let path = path.as_ref();
    let mut files = Vec::new();
    let text = read(path, &mut files)?;
    check(&text, path, files)
}

/// Checks a definition as if `text` were in the file `path`, which need not exist: diagnostics
/// name it, and included files are found beside it.
pub fn check_text(text: &str, path: impl AsRef<Path>) -> Result<Accepted, Diagnostics> {
    check(text, path.as_ref(), Vec::new())
}

fn check(text: &str, path: &Path, mut files: Vec<PathBuf>) -> Result<Accepted, Diagnostics> {
    let mut definition: Definition = toml::from_str(text).map_err(|e| refuse(path, e))?;
    if let Some(file) = &definition.agent.instructions_file {
        definition.agent.instructions = Some(read(&path.with_file_name(file), &mut files)?);
    }
    if let Some(file) = &definition.agent.flow {
        let path = path.with_file_name(file);
        let text = read(&path, &mut files)?;
        definition.flow = Some(toml::from_str(&text).map_err(|e| refuse(&path, e))?);
    }
    for tool in definition.tools.agents.values_mut() {
        let nested = check_file(path.with_file_name(&tool.file))?.definition;
        files.extend_from_slice(nested.files());
        tool.definition = Some(nested);
    }
    if let Some(desktop) = &mut definition.tools.desktop
        && desktop.sources.is_empty()
    {
        let sources = definition
            .perception
            .iter()
            .filter(|(_, source)| source.is_desktop());
        desktop.sources = sources.map(|(name, _)| name.clone()).collect();
    }
    Ok(Accepted {
        definition: Checked::new(definition, files),
        warnings: Vec::new(),
    })
}

fn read(path: &Path, files: &mut Vec<PathBuf>) -> Result<String, Diagnostics> {
    files.push(path.canonicalize().map_err(|e| refuse(path, e))?);
    std::fs::read_to_string(path).map_err(|e| refuse(path, e))
}

fn refuse(path: &Path, cause: impl ToString) -> Diagnostics {
    Diagnostics(vec![Diagnostic {
        code: "G001",
        severity: Severity::Error,
        message: cause.to_string(),
        file: path.display().to_string(),
        line: 1,
        column: 1,
        help: String::new(),
    }])
}

impl Checked {
    /// The same agent with the model `PROVIDER:NAME`, or `PROVIDER:NAME@BASE_URL`.
    pub fn with_model(&self, choice: &str) -> Result<Self, Diagnostics> {
        let malformed = || refuse(Path::new("--model"), "expected PROVIDER:NAME");
        let (provider, name) = choice.split_once(':').ok_or_else(malformed)?;
        let provider = Provider::ALL
            .into_iter()
            .find(|p| p.name() == provider)
            .ok_or_else(malformed)?;
        let (name, url) = name
            .split_once('@')
            .map_or((name, None), |(name, url)| (name, Some(url)));
        let mut definition = Definition::clone(self);
        let declared = definition
            .model
            .take()
            .filter(|model| model.provider == provider);
        let mut model = declared.unwrap_or_else(|| ModelConfig::new(provider, name));
        model.name = name.to_owned();
        model.base_url = url.map(str::to_owned).or(model.base_url);
        definition.model = Some(model);
        Ok(Self::new(definition, self.files().to_vec()))
    }
}
