//! `file_write`, `file_edit` and `file_delete`.

use std::io::{self, ErrorKind, Read as _, Write as _};

use cap_fs_ext::DirExt as _;
use cap_std::fs::{File, Metadata, OpenOptions};
use memchr::memmem;
use serde::Deserialize;

use super::workspace::{Access, Place, Workspace, explain};
use crate::{ToolError, ToolOutput};

const MAX_EDIT_BYTES: u64 = 64 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Write {
    path: String,
    content: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Edit {
    path: String,
    old: String,
    new: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Delete {
    path: String,
}

pub(super) fn write(
    workspace: &Workspace,
    Write { path, content }: Write,
) -> Result<ToolOutput, ToolError> {
    let resolved = workspace.resolve(&path, Access::Write)?;
    let write = || {
        if path.ends_with(std::path::is_separator) {
            return Err(ErrorKind::IsADirectory.into());
        }
        replace(&workspace.place(&resolved, true)?, &[content.as_bytes()])
    };
    write().map_err(explain(&path))?;
    Ok(ToolOutput::text(format!(
        "wrote {} bytes to {path:?}",
        content.len()
    )))
}

/// Works on bytes, so that whatever it does not replace stays exactly as it was.
pub(super) fn edit(
    workspace: &Workspace,
    Edit {
        path,
        mut old,
        mut new,
    }: Edit,
) -> Result<ToolOutput, ToolError> {
    let resolved = workspace.resolve(&path, Access::Write)?;
    let mut edit = || {
        let place = workspace.place(&resolved, false)?;
        let (mut file, mut bytes) = (place.open()?, Vec::new());
        if file.metadata()?.len() > MAX_EDIT_BYTES {
            return Err(io::Error::other(
                "it is larger than 64 MiB, too large to edit",
            ));
        }
        file.read_to_end(&mut bytes)?;
        let line_ends = || memchr::memchr_iter(b'\n', &bytes);
        if line_ends().next().is_some() && line_ends().all(|at| bytes[..at].ends_with(b"\r")) {
            [old, new] = [&old, &new].map(|text| text.replace("\r\n", "\n").replace('\n', "\r\n"));
        }
        let at = only_occurrence(&bytes, old.as_bytes()).map_err(io::Error::other)?;
        replace(
            &place,
            &[&bytes[..at], new.as_bytes(), &bytes[at + old.len()..]],
        )?;
        Ok(1 + line_ends().take_while(|&end| end < at).count())
    };
    let line = edit().map_err(explain(&path))?;
    Ok(ToolOutput::text(format!("edited {path:?} at line {line}")))
}

fn only_occurrence(bytes: &[u8], old: &[u8]) -> Result<usize, &'static str> {
    match (memmem::find(bytes, old), memmem::rfind(bytes, old)) {
        _ if old.is_empty() => Err("`old` is empty: give the text to replace, or use file_write"),
        (Some(first), Some(last)) if first == last => Ok(first),
        (Some(_), _) => Err("`old` occurs more than once: include more of the text around it"),
        (None, _) => Err("`old` does not occur in it: read the file, and copy the text exactly"),
    }
}

pub(super) fn delete(
    workspace: &Workspace,
    Delete { path }: Delete,
) -> Result<ToolOutput, ToolError> {
    let resolved = workspace.resolve(&path, Access::Delete)?;
    let delete = || {
        let Place { folder, name } = workspace.place(&resolved, false)?;
        match folder.symlink_metadata(&name)?.is_dir() {
            true => folder.remove_dir(name),
            false => folder.remove_file_or_symlink(name),
        }
    };
    delete().map_err(explain(&path))?;
    Ok(ToolOutput::text(format!("deleted {path:?}")))
}

/// Writes beside the file and renames, so that it is always the old content or all of the new.
fn replace(place: &Place, pieces: &[&[u8]]) -> io::Result<()> {
    let Place { folder, name } = place;
    let before = match place.open() {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        opened => Some(opened?.metadata()?),
    };
    if before
        .as_ref()
        .is_some_and(|before| before.permissions().readonly())
    {
        return Err(io::Error::other("it is marked read-only"));
    }
    let temporary = format!(".gantry-{:016x}.tmp", fastrand::u64(..));
    let mut file = folder.open_with(&temporary, OpenOptions::new().write(true).create_new(true))?;
    let finish = || {
        before
            .iter()
            .try_for_each(|before| take_over(&file, before))?;
        pieces.iter().try_for_each(|piece| file.write_all(piece))?;
        file.sync_data()?;
        drop(file);
        folder.rename(&temporary, folder, name)
    };
    finish().inspect_err(|_| drop(folder.remove_file(&temporary)))
}

/// Gives `file` the permissions of the file that it replaces, and its owner where that is allowed.
fn take_over(file: &File, before: &Metadata) -> io::Result<()> {
    #[cfg(unix)]
    {
        use cap_std::fs::MetadataExt as _;
        let _ = std::os::unix::fs::fchown(file, Some(before.uid()), Some(before.gid()));
    }
    file.set_permissions(before.permissions())
}
