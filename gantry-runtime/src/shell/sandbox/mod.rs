//! What a command may touch, and the operating system's means of holding it to that.

mod bubblewrap;
mod fences;
mod seatbelt;
mod toolchains;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use gantry_spec::ShellConfig;
use tempfile::TempDir;
use tokio::process::Command;

use super::ShellError;
use crate::Protected;
use crate::process::{self, Variables};
use crate::protection::{self, Route, Rule, Subject, is_within};
use fences::{Fence, Identity};
pub(super) use toolchains::VARIABLES as TOOLCHAIN_VARIABLES;

/// One agent's confinement.
pub(super) struct Sandbox {
    /// Points programs at the private folders and at the toolchains.
    pub variables: Variables,
    program: PathBuf,
    network: bool,
    /// Here and in `readable`, paths are real and none is inside another.
    writable: Vec<PathBuf>,
    readable: Vec<PathBuf>,
    /// The symbolic links by which readable paths are known.
    links: BTreeMap<PathBuf, PathBuf>,
    /// What the definition itself opens, which may be replaced while the agent runs.
    declared: Vec<PathBuf>,
    workspace: PathBuf,
    protected: Protected,
    rules: Vec<Rule>,
    /// Whether the workspace was a git repository when the last command ended.
    had_repository: bool,
    /// The real path of the folder that holds `tmp` and `home`.
    private: PathBuf,
    _removes_private: TempDir,
}

/// The part of the confinement that depends on the state of the files. A mount stays with the
/// file that it was made on, so a session is reused only while this is unchanged.
#[derive(Default, PartialEq)]
pub(super) struct Layout {
    fences: BTreeMap<PathBuf, Fence>,
    identities: Vec<Option<Identity>>,
}

impl Sandbox {
    pub const NEEDS: &str = match cfg!(target_os = "linux") {
        true => "it needs bubblewrap 0.8 or later, allowed to make user namespaces",
        false => "it needs sandbox-exec, which does not work inside another sandbox",
    };

    /// Surveys the machine, so it blocks.
    pub fn new(
        config: &ShellConfig,
        workspace: PathBuf,
        mut protected: Protected,
    ) -> Result<Self, ShellError> {
        let more_writable = declared(
            "writable",
            &config.writable,
            std::slice::from_ref(&workspace),
        )?;
        let writable = outermost(
            more_writable
                .iter()
                .map(|route| route.real.clone())
                .chain([workspace.clone()]),
        );
        if writable.iter().any(|folder| folder.parent().is_none()) {
            return Err(ShellError::Unconfined(
                "it would be allowed to write everywhere".into(),
            ));
        }
        let program = match std::env::consts::OS {
            "linux" => process::trusted_program("bwrap", &writable).ok_or(
                "`bwrap` is not on PATH: install bubblewrap (`sudo apt install bubblewrap`)",
            ),
            "macos" => Ok(seatbelt::PROGRAM.into()),
            _ => Err("Gantry has a sandbox only for Linux (WSL 2 included) and macOS"),
        };
        let program = program.map_err(|cause| ShellError::Unconfined(cause.into()))?;

        let removes_private = private_folder()?;
        let private = removes_private.path().canonicalize()?;
        let seen_as = |name: &str, on_linux: &str| match cfg!(target_os = "linux") {
            true => PathBuf::from(on_linux),
            false => private.join(name),
        };
        let (tmp, home) = (seen_as("tmp", "/tmp"), seen_as("home", bubblewrap::HOME));
        let mut toolchains = toolchains::survey(config.network);
        toolchains.furnish(&private.join("home"), &home, &writable)?;
        toolchains
            .variables
            .extend([("TMPDIR".into(), tmp.into()), ("HOME".into(), home.into())]);
        protected.hidden.extend(toolchains.credentials);
        if cfg!(target_os = "linux") {
            protected.hidden.push(private.clone());
        }

        let mut routes = declared("readable", &config.readable, &writable)?;
        routes.extend(more_writable);
        let declared = routes
            .iter()
            .map(|route| route.real.clone())
            .chain([workspace.clone()])
            .collect();
        let found = toolchains
            .paths
            .iter()
            .filter_map(|path| Route::of(path).ok());
        routes.extend(found.filter(|route| route.exists && !is_steerable(route, &writable)));
        let readable = routes.iter().map(|route| route.real.clone());
        let readable = outermost(readable.filter(|path| !is_within(path, &writable)));
        let links = routes.into_iter().flat_map(|route| route.links);
        Ok(Self {
            variables: toolchains.variables,
            program,
            network: config.network,
            links: links
                .filter(|(link, _)| !is_within(link, &readable) && !is_within(link, &writable))
                .collect(),
            rules: protection::rules(&protected, &writable),
            had_repository: workspace.join(".git").exists(),
            writable,
            readable,
            declared,
            workspace,
            protected,
            private,
            _removes_private: removes_private,
        })
    }

    /// What must be fenced off now.
    pub fn layout(&mut self) -> Result<Layout, ShellError> {
        // A repository that appeared between two commands is the user's, not the agent's.
        if !self.had_repository && self.workspace.join(".git").exists() {
            self.rules = protection::rules(&self.protected, &self.writable);
        }
        let mut fences = BTreeMap::new();
        for (subject, route) in protection::routes(&self.rules, &self.writable)? {
            fences.extend(self.fences_for(subject, route));
        }
        // Nothing inside a hidden folder needs a fence, and one that is only read-only would show it.
        let hidden = fences.iter().filter(|(_, fence)| **fence == Fence::Hidden);
        let hidden: Vec<_> = hidden
            .map(|(path, _)| path.clone())
            .filter(|path| !self.workspace.starts_with(path))
            .collect();
        fences.retain(|path, _| {
            !path
                .parent()
                .is_some_and(|parent| is_within(parent, &hidden))
        });
        let identities = fences
            .keys()
            .chain(&self.declared)
            .map(|path| Identity::of(path))
            .collect();
        Ok(Layout { fences, identities })
    }

    fn fences_for(&self, subject: Subject, route: Route) -> Vec<(PathBuf, Fence)> {
        let links = route
            .links
            .into_iter()
            .filter(|(link, _)| is_within(link, &self.writable));
        let mut fences: Vec<_> = links
            .map(|(link, target)| (link, Fence::Link(target)))
            .collect();
        let is_writable = is_within(&route.real, &self.writable);
        // A mount needs something to stand on. These folders are harmless when empty.
        let can_be_made = is_writable && matches!(subject, Subject::State | Subject::GitHooks);
        let exists = route.exists
            || can_be_made && fences::make_folder(&route.real, subject.is_hidden()).is_ok();
        let fence = match (exists, subject.is_hidden()) {
            (true, true) if is_writable || is_within(&route.real, &self.readable) => {
                Some(Fence::Hidden)
            }
            (true, false) if is_writable => Some(Fence::ReadOnly),
            (false, false) if is_writable => Some(Fence::Absent),
            _ => None,
        };
        fences.extend(fence.map(|fence| (route.real, fence)));
        fences
    }

    /// A confined shell that reads commands from its standard input.
    pub fn command(&self, layout: &Layout) -> Result<Command, ShellError> {
        // Whatever was swapped for a link since the survey would open the link's target.
        let private = ["tmp", "home", "gitignore"].map(|name| self.private.join(name));
        for path in self.writable.iter().chain(&self.readable).chain(&private) {
            if Route::of(path)?.real != *path {
                return Err(ShellError::Unconfined(format!(
                    "{} has become a link",
                    path.display()
                )));
            }
        }
        match cfg!(target_os = "linux") {
            true => bubblewrap::command(self, layout),
            false => Ok(seatbelt::command(self, layout)),
        }
    }

    /// Puts back what no mount could hold in place, and says what that was.
    pub fn after_command(&mut self, layout: &Layout) -> Vec<String> {
        self.had_repository = self.workspace.join(".git").exists();
        layout
            .fences
            .iter()
            .filter_map(|(path, fence)| fence.restore(path, &self.writable))
            .collect()
    }

    /// The writable folders above fences. Renaming one would carry the fence away with it.
    fn pinned<'l>(&self, layout: &'l Layout) -> BTreeSet<&'l Path> {
        let above = layout
            .fences
            .keys()
            .flat_map(|path| path.ancestors().skip(1));
        above
            .filter(|folder| {
                folder
                    .parent()
                    .is_some_and(|p| is_within(p, &self.writable))
                    && folder.is_dir()
            })
            .collect()
    }
}

/// The paths under `key`, which must exist and lead where the agent cannot have pointed them.
fn declared(
    key: &'static str,
    paths: &[PathBuf],
    writable: &[PathBuf],
) -> Result<Vec<Route>, ShellError> {
    let check = |path: PathBuf| match Route::of(&path)? {
        route if !route.exists => Err(ShellError::Path {
            key,
            path,
            problem: "does not exist",
        }),
        route if is_steerable(&route, writable) => Err(ShellError::Path {
            key,
            path,
            problem: "leads through a link that commands could change: give its real path",
        }),
        route => Ok(route),
    };
    paths
        .iter()
        .map(|path| check(protection::absolute(path)))
        .collect()
}

fn is_steerable(route: &Route, writable: &[PathBuf]) -> bool {
    route
        .links
        .iter()
        .any(|(link, _)| is_within(link, writable))
}

/// `paths` without those that lie inside another.
fn outermost(paths: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut paths: Vec<_> = paths.collect();
    paths.sort();
    paths.dedup_by(|inner, outer| inner.starts_with(outer));
    paths
}

fn private_folder() -> std::io::Result<TempDir> {
    let folder = tempfile::Builder::new().prefix("gantry-shell-").tempdir()?;
    ["tmp", "home"]
        .iter()
        .try_for_each(|name| fences::make_folder(&folder.path().join(name), true))?;
    std::fs::write(folder.path().join("gitignore"), "*\n")?;
    Ok(folder)
}
