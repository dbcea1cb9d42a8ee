//! What the shell and file tools must leave alone, even inside their workspace.

mod git;
mod route;

use std::path::{Path, PathBuf};

use gantry_spec::{Checked, Definition, SourceConfig};

pub(crate) use route::{Blocked, Route};

/// Where journals and batch results are kept by default, in the working directory.
const STATE_FOLDER: &str = ".gantry";
/// Below the home folder. They matter when a definition opens that folder itself.
const HOME_CREDENTIALS: &str = ".ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .npmrc \
    .pypirc .pgpass .password-store .Xauthority .mozilla .cargo/credentials .cargo/credentials.toml \
    .config/gcloud .config/gh .config/git/credentials .config/chromium .config/google-chrome \
    .local/share/keyrings Library/Keychains";

/// Absolute paths, which may not exist yet and may lead through symbolic links.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Protected {
    /// May be read, not changed: the definition and the files that it includes.
    pub read_only: Vec<PathBuf>,
    /// Folders that may be neither read nor changed: journals and browser profiles.
    pub hidden: Vec<PathBuf>,
}

impl Protected {
    pub(crate) fn of(definition: &Checked) -> Self {
        let mut protected = Self {
            read_only: definition.files().to_vec(),
            hidden: Vec::new(),
        };
        protected.hide(STATE_FOLDER);
        protected.hide_profiles(definition);
        protected
    }

    pub(crate) fn hide(&mut self, folder: impl Into<PathBuf>) {
        let folder = folder.into();
        let folder = std::path::absolute(&folder).unwrap_or(folder);
        if !self.hidden.iter().any(|hidden| folder.starts_with(hidden)) {
            self.hidden.push(folder);
        }
    }

    fn hide_profiles(&mut self, definition: &Definition) {
        for source in definition.perception.values() {
            if let SourceConfig::WebPage(page) = source {
                page.profile_dir
                    .iter()
                    .for_each(|folder| self.hide(absolute(folder)));
            }
        }
        for agent in definition.tools.agents.values() {
            agent
                .definition
                .iter()
                .for_each(|nested| self.hide_profiles(nested));
        }
    }
}

/// A path that is protected.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rule {
    pub path: PathBuf,
    pub subject: Subject,
}

/// Why a path is protected.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Subject {
    Definition,
    GitConfig,
    GitHooks,
    /// Journals and browser profiles.
    State,
    Credentials,
}

impl Subject {
    /// Whether it may not even be read.
    pub fn is_hidden(self) -> bool {
        matches!(self, Self::State | Self::Credentials)
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Definition => "the agent's definition",
            Self::GitConfig | Self::GitHooks => "git's own files",
            Self::State => "journals or a browser profile",
            Self::Credentials => "the user's credentials",
        }
    }
}

/// Everything to protect from a tool that writes to `writable`. Searches those folders for git
/// repositories, so it blocks.
pub(crate) fn rules(protected: &Protected, writable: &[PathBuf]) -> Vec<Rule> {
    let rule = |subject| move |path| Rule { path, subject };
    let credentials = home()
        .into_iter()
        .flat_map(|home| HOME_CREDENTIALS.split(' ').map(move |name| home.join(name)));
    let mut rules = git::rules(writable);
    rules.extend(
        protected
            .read_only
            .iter()
            .cloned()
            .map(rule(Subject::Definition)),
    );
    rules.extend(protected.hidden.iter().cloned().map(rule(Subject::State)));
    rules.extend(
        credentials
            .filter(|path| path.exists())
            .map(rule(Subject::Credentials)),
    );
    rules.sort();
    rules.dedup();
    rules
}

/// Where each rule leads now. A path that is blocked within `reach` is an error, since the agent
/// may have blocked it in order to get at it later.
pub(crate) fn routes(rules: &[Rule], reach: &[PathBuf]) -> Result<Vec<(Subject, Route)>, Blocked> {
    let routes = rules
        .iter()
        .map(|rule| Ok((rule.subject, Route::of(&rule.path)?)));
    routes
        .filter(|route: &Result<_, Blocked>| !matches!(route, Err(e) if !is_within(&e.at, reach)))
        .collect()
}

pub(crate) fn is_within(path: &Path, folders: &[PathBuf]) -> bool {
    folders.iter().any(|folder| path.starts_with(folder))
}

pub(crate) fn home() -> Option<PathBuf> {
    std::env::home_dir().filter(|home| home.is_absolute())
}

/// `path` from the working directory, or from the home folder if it starts with `~`.
pub(crate) fn absolute(path: &Path) -> PathBuf {
    let in_home = path
        .strip_prefix("~")
        .ok()
        .and_then(|rest| Some(home()?.join(rest)));
    in_home.unwrap_or_else(|| std::path::absolute(path).unwrap_or_else(|_| path.to_owned()))
}

/// The real path of a table's `workspace`, which must be a folder.
pub(crate) fn workspace(table: &str, path: &Path) -> Result<PathBuf, crate::StartError> {
    let real = absolute(path)
        .canonicalize()
        .ok()
        .filter(|real| real.is_dir());
    real.ok_or_else(|| {
        let path = absolute(path);
        crate::StartError::setup(format!(
            "the workspace of [tools.{table}], {}, is not a folder: create it, or change `workspace`",
            path.display()
        ))
    })
}
