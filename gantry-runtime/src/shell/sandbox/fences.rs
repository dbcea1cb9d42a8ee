//! Protected paths inside the folders that a command may use.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::protection::is_within;

/// What must stay true of one real path.
#[derive(Debug, PartialEq)]
pub(super) enum Fence {
    ReadOnly,
    Hidden,
    /// It is a symbolic link to this. No mount can cover a link.
    Link(PathBuf),
    /// Nothing is there, and so nothing to mount on.
    Absent,
}

impl Fence {
    /// Undoes a change to a link or an absent path, and says so. What the command put there is
    /// moved aside and never deleted, in case it was a person who put it there meanwhile.
    pub fn restore(&self, path: &Path, writable: &[PathBuf]) -> Option<String> {
        let mut outcome = self.try_restore(path, writable);
        if outcome
            .as_ref()
            .is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
        {
            let folders =
                steps(path, writable).take_while(|step| step != &path && !step.is_symlink());
            folders.for_each(platform::unlock);
            outcome = self.try_restore(path, writable);
        }
        let path = path.display();
        match outcome {
            Ok(false) => None,
            Ok(true) => Some(format!(
                "{path} is protected, so the change to it was undone"
            )),
            Err(error) => Some(format!(
                "{path} is protected, and could not be put back: {error}"
            )),
        }
    }

    fn try_restore(&self, path: &Path, writable: &[PathBuf]) -> io::Result<bool> {
        let target = match self {
            Self::ReadOnly | Self::Hidden => return Ok(false),
            Self::Link(target) if path.read_link().is_ok_and(|now| now == *target) => {
                return Ok(false);
            }
            Self::Link(target) => Some(target),
            Self::Absent => None,
        };
        // A link on the way is itself the intruder: what lies behind it is not ours to move.
        let intruder = steps(path, writable)
            .find(|step| step.is_symlink())
            .unwrap_or(path);
        let was_there = match intruder.symlink_metadata() {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                false
            }
            other => other.map(|_| true)?,
        };
        if was_there {
            fs::rename(
                intruder,
                intruder.with_added_extension(format!("refused-{:08x}", fastrand::u32(..))),
            )?;
        }
        target
            .map(|target| platform::link(target, path))
            .transpose()?;
        Ok(was_there || target.is_some())
    }
}

/// From the writable folder down to `path`.
fn steps<'p>(path: &'p Path, writable: &[PathBuf]) -> impl Iterator<Item = &'p Path> {
    let steps: Vec<_> = path
        .ancestors()
        .take_while(|step| is_within(step, writable))
        .collect();
    steps.into_iter().rev()
}

/// Tells a file from another that took its place.
#[derive(PartialEq)]
pub(super) struct Identity {
    inode: u64,
    /// Inode numbers are used again.
    created: Option<SystemTime>,
    modified: Option<SystemTime>,
}

impl Identity {
    pub fn of(path: &Path) -> Option<Self> {
        let found = path.symlink_metadata().ok()?;
        let modified = found.modified().ok().filter(|_| !found.is_dir());
        Some(Self {
            inode: platform::inode(&found),
            created: found.created().ok(),
            modified,
        })
    }
}

pub(super) use platform::make_folder;

#[cfg(unix)]
mod platform {
    use std::os::unix::fs::{DirBuilderExt as _, MetadataExt as _, PermissionsExt as _};

    use super::{Path, fs, io};

    pub fn make_folder(path: &Path, private: bool) -> io::Result<()> {
        fs::DirBuilder::new()
            .recursive(true)
            .mode(if private { 0o700 } else { 0o777 })
            .create(path)
    }

    pub fn link(target: &Path, path: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(target, path)
    }

    pub fn unlock(folder: &Path) {
        let unlocked = folder
            .metadata()
            .map(|found| fs::Permissions::from_mode(found.mode() | 0o700));
        let _ = unlocked.and_then(|permissions| fs::set_permissions(folder, permissions));
    }

    pub fn inode(found: &fs::Metadata) -> u64 {
        found.ino()
    }
}

/// No sandbox is ever built here.
#[cfg(not(unix))]
mod platform {
    use super::{ErrorKind, Path, fs, io};

    pub fn make_folder(_: &Path, _: bool) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    pub fn link(_: &Path, _: &Path) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    pub fn unlock(_: &Path) {}

    pub fn inode(_: &fs::Metadata) -> u64 {
        0
    }
}
