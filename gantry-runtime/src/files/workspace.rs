//! Turns a path from the model into a place inside the workspace, or a refusal.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use cap_fs_ext::{DirExt as _, FollowSymlinks, OpenOptionsFollowExt as _, OpenOptionsSyncExt as _};
use cap_std::fs::{Dir, File, OpenOptions};

use crate::protection::{self, Route, Rule, Subject};
use crate::{Protected, ToolError};

pub(super) struct Workspace {
    /// Every file is reached through this handle, which no path can lead out of.
    dir: Dir,
    root: PathBuf,
    read_only: bool,
    rules: Vec<Rule>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    Write,
    /// Like `Write`, but about a link itself and not what it points to.
    Delete,
}

/// A name in an open folder.
pub(super) struct Place {
    pub folder: Dir,
    pub name: OsString,
}

impl Workspace {
    pub fn open(root: PathBuf, protected: &Protected, read_only: bool) -> io::Result<Self> {
        let writable = if read_only {
            &[]
        } else {
            std::slice::from_ref(&root)
        };
        let rules = protection::rules(protected, writable);
        Ok(Self {
            dir: Dir::open_ambient_dir(&root, cap_std::ambient_authority())?,
            root,
            read_only,
            rules,
        })
    }

    /// `path` relative to the workspace, with no link or `..` in it, if `access` to it is allowed.
    pub fn resolve(&self, path: &str, access: Access) -> Result<PathBuf, ToolError> {
        let refuse = |reason: &str| ToolError::new(format!("refused: {path:?} {reason}"));
        let outside = || refuse("is outside the workspace: give a path inside it");
        if self.read_only && access != Access::Read {
            return Err(refuse("is in a read-only workspace"));
        }
        let whole = self.root.join(path);
        let real = match (access, whole.parent(), whole.file_name()) {
            (Access::Delete, Some(parent), Some(name)) if whole.is_symlink() => {
                Route::of(parent).map(|route| route.real.join(name))
            }
            _ => Route::of(&whole).map(|route| route.real),
        };
        let real = real.map_err(|blocked| match blocked.at.starts_with(&self.root) {
            true => explain(path)(blocked.cause),
            false => outside(),
        })?;
        let inside = real.strip_prefix(&self.root).map_err(|_| outside())?;

        let routes = protection::routes(&self.rules, std::slice::from_ref(&self.root))
            .map_err(ToolError::new)?;
        let covers = |(subject, route): &&(Subject, Route)| {
            let holds_workspace = self.root != route.real && self.root.starts_with(&route.real);
            let is_covered = real.starts_with(&route.real) && !holds_workspace;
            let is_on_the_way = route.links.iter().any(|(link, _)| *link == real);
            is_covered && subject.is_hidden()
                || access != Access::Read && (is_covered || is_on_the_way)
        };
        // These tools have no business in any repository's own folder, even one made a moment ago.
        let in_git =
            access != Access::Read && inside.iter().any(|name| name.eq_ignore_ascii_case(".git"));
        match routes
            .iter()
            .find(covers)
            .map(|(subject, _)| *subject)
            .or(in_git.then_some(Subject::GitConfig))
        {
            Some(subject) => Err(refuse(&format!(
                "is protected, as part of {}: leave it alone",
                subject.describe()
            ))),
            None if access != Access::Read && real == self.root => {
                Err(refuse("is the workspace itself"))
            }
            None => Ok(inside.to_owned()),
        }
    }

    /// Opens a resolved folder. A link that has appeared on the way since is not followed.
    pub fn folder(&self, resolved: &Path, create: bool) -> io::Result<Dir> {
        resolved
            .iter()
            .try_fold(self.dir.try_clone()?, |parent, name| {
                match parent.open_dir_nofollow(name) {
                    Err(error) if create && error.kind() == ErrorKind::NotFound => parent
                        .create_dir(name)
                        .and_then(|()| parent.open_dir_nofollow(name)),
                    opened => opened,
                }
            })
    }

    pub fn place(&self, resolved: &Path, create_folders: bool) -> io::Result<Place> {
        let (parent, name) = resolved
            .parent()
            .zip(resolved.file_name())
            .ok_or(ErrorKind::IsADirectory)?;
        Ok(Place {
            folder: self.folder(parent, create_folders)?,
            name: name.to_owned(),
        })
    }
}

impl Place {
    /// Opens a regular file. A pipe or a device would block, or never end.
    pub fn open(&self) -> io::Result<File> {
        let mut options = OpenOptions::new();
        let file = self.folder.open_with(
            &self.name,
            options.read(true).follow(FollowSymlinks::No).nonblock(true),
        )?;
        match file.metadata()? {
            found if found.is_file() => Ok(file),
            found if found.is_dir() => Err(ErrorKind::IsADirectory.into()),
            _ => Err(io::Error::other("it is not a regular file")),
        }
    }
}

/// Words a failure on `path` for the model.
pub(super) fn explain(path: &str) -> impl Fn(io::Error) -> ToolError {
    move |error| {
        ToolError::new(match error.kind() {
            ErrorKind::NotFound => {
                format!("{path:?} does not exist: use file_list to see what does")
            }
            ErrorKind::IsADirectory => {
                format!("{path:?} is a folder: name a file, or use file_list")
            }
            ErrorKind::DirectoryNotEmpty => {
                format!("{path:?} is not empty: delete what is in it first")
            }
            _ => format!("{path:?}: {error}"),
        })
    }
}
