//! The `files` folder: where downloads land, and the only place that uploads come from.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::text::quote;
use crate::{Error, Result};

/// Moves a finished download into `folder` under a name that nothing has yet, and returns the name.
pub(crate) fn keep(staged: &Path, folder: &Path, suggested: &str) -> io::Result<String> {
    let name = suggested
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or_default()
        .replace(char::is_control, "_");
    let name = Some(name.trim_start_matches('.'))
        .filter(|name| !name.is_empty())
        .unwrap_or("download");
    let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
    std::fs::create_dir_all(folder)?;
    let mut partial = tempfile::Builder::new()
        .prefix(".download-")
        .make_in(folder, |path| File::create_new(path))?;
    io::copy(&mut File::open(staged)?, &mut partial)?;
    let mut free = name.to_owned();
    for copy in 1.. {
        match partial.persist_noclobber(folder.join(&free)) {
            Ok(_) => break,
            Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => partial = taken.file,
            Err(failed) => return Err(failed.error),
        }
        free = format!("{stem} ({copy}){extension}");
    }
    std::fs::remove_file(staged)?;
    Ok(free)
}

/// The real path of a file that may be uploaded: inside `folder`, and under none of `private`.
pub(crate) fn uploadable(folder: &Path, private: &[PathBuf], path: &str) -> Result<PathBuf> {
    let refuse =
        |why: &str| Error::refused(format!("{} {why}. Nothing was uploaded.", quote(path)));
    let missing = |_| refuse("is not a file in the `files` folder");
    let root = folder.canonicalize().map_err(missing)?;
    // The model may have seen the file's path as well as its name.
    let real = root
        .join(path)
        .canonicalize()
        .or_else(|_| Path::new(path).canonicalize())
        .map_err(missing)?;
    if !real.starts_with(&root) || !real.is_file() {
        return Err(refuse("is not a file in the `files` folder"));
    }
    if private
        .iter()
        .filter_map(|private| private.canonicalize().ok())
        .any(|private| real.starts_with(private))
    {
        return Err(refuse("belongs to a browser profile or a journal"));
    }
    Ok(real)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_download_never_replaces_a_file_or_leaves_the_folder() {
        let (staging, folder) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        std::fs::write(folder.path().join("a.csv"), "mine").unwrap();
        let download = |suggested| {
            std::fs::write(staging.path().join("x"), "theirs").unwrap();
            keep(&staging.path().join("x"), folder.path(), suggested).unwrap()
        };
        assert_eq!(
            [
                download("a.csv"),
                download("../a.csv"),
                download(".profile"),
                download("..")
            ],
            ["a (1).csv", "a (2).csv", "profile", "download"]
        );
        assert_eq!(
            std::fs::read_to_string(folder.path().join("a.csv")).unwrap(),
            "mine"
        );
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 5);
    }

    #[cfg(unix)]
    #[test]
    fn an_upload_cannot_come_from_outside() {
        let top = tempfile::tempdir().unwrap();
        let folder = top.path().join("files");
        std::fs::create_dir_all(folder.join("profile")).unwrap();
        for file in ["outside", "files/inside", "files/profile/Cookies"] {
            std::fs::write(top.path().join(file), "").unwrap();
        }
        std::os::unix::fs::symlink("../outside", folder.join("link")).unwrap();
        let private = [folder.join("profile")];
        assert!(uploadable(&folder, &private, "inside").is_ok());
        for path in [
            "../outside",
            "link",
            "profile/Cookies",
            "profile",
            "nothing",
            top.path().join("outside").to_str().unwrap(),
        ] {
            assert!(uploadable(&folder, &private, path).is_err(), "{path}");
        }
    }
}
