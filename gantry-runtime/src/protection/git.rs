//! Finds the files through which git runs code: hooks and configuration.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::{Rule, Subject};
use crate::process;

/// The search goes level by level, so what it gives up on is the deepest.
const MAX_FOLDERS: usize = 50_000;
/// `commondir` points git at another folder's hooks and configuration.
const CONFIG_FILES: [&str; 3] = ["config", "config.worktree", "commondir"];

/// The rules for every repository in or around `writable`.
pub(super) fn rules(writable: &[PathBuf]) -> Vec<Rule> {
    let mut found = Search {
        rules: Vec::new(),
        git: process::trusted_program("git", writable),
    };
    for folder in writable {
        let around = folder
            .ancestors()
            .skip(1)
            .find(|above| above.join(".git").exists());
        around.inspect(|tree| found.work_tree(tree));
    }
    let mut queue = VecDeque::from(writable.to_vec());
    for _ in 0..MAX_FOLDERS {
        let Some(folder) = queue.pop_front() else {
            break;
        };
        let entries: Vec<_> = fs::read_dir(&folder)
            .into_iter()
            .flatten()
            .flatten()
            .collect();
        let has = |name: &str| entries.iter().any(|entry| entry.file_name() == name);
        if has(".git") {
            found.work_tree(&folder);
        }
        let is_repository = has("HEAD") && (has("commondir") || has("objects") && has("refs"));
        if is_repository {
            found.repository(&folder);
        }
        let is_cache = has("CACHEDIR.TAG") && !has(".git") && !writable.contains(&folder);
        let worth_entering = |entry: &&fs::DirEntry| match entry.file_name().to_str() {
            _ if is_cache || !entry.file_type().is_ok_and(|kind| kind.is_dir()) => false,
            Some("node_modules") => false,
            Some("objects" | "refs" | "logs" | "lfs") => !is_repository,
            _ => true,
        };
        queue.extend(
            entries
                .iter()
                .filter(worth_entering)
                .map(fs::DirEntry::path),
        );
    }
    found.rules
}

struct Search {
    rules: Vec<Rule>,
    git: Option<PathBuf>,
}

impl Search {
    fn config(&mut self, path: PathBuf) {
        self.rules.push(Rule {
            path,
            subject: Subject::GitConfig,
        });
    }

    /// A hook is often a link to a script that is under version control.
    fn hooks(&mut self, path: PathBuf) {
        let entries = fs::read_dir(&path).into_iter().flatten().flatten();
        entries
            .map(|entry| entry.path())
            .filter(|hook| hook.is_symlink())
            .for_each(|hook| self.config(hook));
        self.rules.push(Rule {
            path,
            subject: Subject::GitHooks,
        });
    }

    fn repository(&mut self, folder: &Path) {
        CONFIG_FILES
            .iter()
            .for_each(|name| self.config(folder.join(name)));
        // A linked work tree has no hooks of its own.
        if folder.is_dir() && !folder.join("commondir").exists() {
            self.hooks(folder.join("hooks"));
        }
    }

    fn work_tree(&mut self, tree: &Path) {
        let marker = tree.join(".git");
        // A submodule or a linked work tree has a file there, which names its repository.
        let pointer = marker
            .is_file()
            .then(|| fs::read_to_string(&marker).unwrap_or_default());
        let named = pointer
            .as_ref()
            .and_then(|text| text.strip_prefix("gitdir:"));
        self.repository(&named.map_or_else(|| marker.clone(), |named| tree.join(named.trim())));
        if pointer.is_some() {
            self.config(marker.clone());
        }
        let settings = self.settings(&marker).unwrap_or_default();
        let mut fields = settings.split('\0');
        while let (Some(origin), Some(setting)) = (fields.next(), fields.next()) {
            let Some(file) = origin.strip_prefix("file:").map(|file| tree.join(file)) else {
                continue;
            };
            let (key, value) = setting.split_once('\n').unwrap_or_default();
            let from = |base: &Path| match value.starts_with("~/") {
                true => super::absolute(Path::new(value)),
                false => base.join(value),
            };
            if key == "core.hookspath" && !value.is_empty() {
                // Husky's hooks lie in `_`, and each runs its namesake in the folder above.
                let hooks = from(tree);
                self.hooks(
                    hooks
                        .parent()
                        .filter(|_| hooks.ends_with("_"))
                        .unwrap_or(&hooks)
                        .to_owned(),
                );
            } else if key.starts_with("include") && key.ends_with(".path") {
                self.config(from(file.parent().unwrap_or(tree)));
            }
            self.config(file);
        }
    }

    /// Every setting with the file that it came from. Listing them runs nothing.
    fn settings(&self, repository: &Path) -> Option<String> {
        let mut git = Command::new(self.git.as_ref()?);
        git.arg("--git-dir")
            .arg(repository)
            .args(["config", "--list", "--show-origin", "-z"]);
        Some(String::from_utf8_lossy(&git.stdin(Stdio::null()).output().ok()?.stdout).into_owned())
    }
}
