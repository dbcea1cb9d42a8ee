//! What a command may touch, and the operating system's means of holding it to that.

mod access;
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
use access::Access;
use fences::{Fence, Identity};
pub(super) use toolchains::VARIABLES as TOOLCHAIN_VARIABLES;

/// One agent's confinement.
pub(super) struct Sandbox {
    /// Points programs at the private folders and at the toolchains.
    pub variables: Variables,
    program: PathBuf,
    network: bool,
    access: Access,
    workspace: PathBuf,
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
        protected: &Protected,
    ) -> Result<Self, ShellError> {
        let mut toolchains = toolchains::survey(config.network);
        let access = Access::new(config, &workspace, &toolchains.paths)?;
        let program = match std::env::consts::OS {
            "linux" => process::trusted_program("bwrap", &access.writable).ok_or(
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
        toolchains.furnish(&private.join("home"), &home, &access.writable)?;
        toolchains
            .variables
            .extend([("TMPDIR".into(), tmp.into()), ("HOME".into(), home.into())]);

        let mut rules = protection::rules(protected, &access.writable);
        // With a workspace of /tmp, a command would otherwise see the sources of its own mounts.
        let own = cfg!(target_os = "linux").then(|| private.clone());
        let hidden = toolchains.credentials.into_iter().chain(own);
        rules.extend(hidden.map(|path| Rule {
            path,
            subject: Subject::Credentials,
        }));
        Ok(Self {
            variables: toolchains.variables,
            program,
            network: config.network,
            access,
            rules,
            had_repository: workspace.join(".git").exists(),
            workspace,
            private,
            _removes_private: removes_private,
        })
    }

    /// What must be fenced off now.
    pub fn layout(&mut self) -> Result<Layout, ShellError> {
        // A repository that appeared between two commands is the user's, not the agent's.
        if !self.had_repository && self.workspace.join(".git").exists() {
            self.rules.extend(protection::rules(
                &Protected::default(),
                &self.access.writable,
            ));
            self.had_repository = true;
        }
        let mut fences = BTreeMap::new();
        for (subject, route) in protection::routes(&self.rules, &self.access.writable)? {
            let is_asked_for = self
                .access
                .declared
                .iter()
                .any(|(_, path)| *path == route.real);
            if !(is_asked_for && subject == Subject::Credentials) {
                fences.extend(self.fences_for(subject, route));
            }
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
        if let Some((key, path)) = self
            .access
            .declared
            .iter()
            .find(|(_, path)| is_within(path, &hidden))
        {
            let problem = "lies in a folder that is hidden from commands";
            return Err(ShellError::Path {
                key,
                path: path.clone(),
                problem,
            });
        }
        let declared = self.access.declared.iter().map(|(_, path)| path);
        let mounted = fences.keys().chain(declared).chain([&self.workspace]);
        let identities = mounted.map(|path| Identity::of(path)).collect();
        Ok(Layout { fences, identities })
    }

    fn fences_for(&self, subject: Subject, route: Route) -> Vec<(PathBuf, Fence)> {
        let links = route
            .links
            .into_iter()
            .filter(|(link, _)| is_within(link, &self.access.writable));
        let mut fences: Vec<_> = links
            .map(|(link, target)| (link, Fence::Link(target)))
            .collect();
        let is_writable = is_within(&route.real, &self.access.writable);
        // A mount needs something to stand on. These folders are harmless when empty.
        let can_be_made = is_writable && matches!(subject, Subject::State | Subject::GitHooks);
        let exists = route.exists
            || can_be_made && fences::make_folder(&route.real, subject.is_hidden()).is_ok();
        let fence = match (exists, subject.is_hidden()) {
            (true, true) if is_writable || is_within(&route.real, &self.access.readable) => {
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
        for path in self.access.paths().chain(&private) {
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
            .filter_map(|(path, fence)| fence.restore(path, &self.access.writable))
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
                    .is_some_and(|p| is_within(p, &self.access.writable))
                    && folder.is_dir()
            })
            .collect()
    }
}

fn private_folder() -> std::io::Result<TempDir> {
    let folder = tempfile::Builder::new().prefix("gantry-shell-").tempdir()?;
    ["tmp", "home"]
        .iter()
        .try_for_each(|name| fences::make_folder(&folder.path().join(name), true))?;
    std::fs::write(folder.path().join("gitignore"), "*\n")?;
    Ok(folder)
}
