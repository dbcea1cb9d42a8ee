//! Where a path really leads, whether or not it exists.

use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

const MAX_LINKS: usize = 40;

/// An absolute path, followed through its symbolic links.
#[derive(Debug, Default)]
pub(crate) struct Route {
    /// Where it ends, with no link or `..` left in it.
    pub real: PathBuf,
    /// Each link on the way: where it really is, and what it says.
    pub links: Vec<(PathBuf, PathBuf)>,
    pub exists: bool,
}

/// A path that could not be followed beyond `at`.
#[derive(Debug, thiserror::Error)]
#[error("cannot examine {}: {cause}", at.display())]
pub(crate) struct Blocked {
    pub at: PathBuf,
    pub cause: io::Error,
}

impl Route {
    pub fn of(path: &Path) -> Result<Self, Blocked> {
        let mut route = Self::default();
        route.follow(path).map_err(|cause| Blocked {
            at: route.real.clone(),
            cause,
        })?;
        // Where letter case and short names are ignored, the system knows the one true spelling.
        if !cfg!(target_os = "linux") {
            let spelled = |known: &Path| {
                let (known, rest) = (
                    known.canonicalize().ok()?,
                    route.real.strip_prefix(known).ok()?,
                );
                Some(known.components().chain(rest.components()).collect())
            };
            route.real = route
                .real
                .ancestors()
                .find_map(spelled)
                .unwrap_or(route.real.clone());
        }
        Ok(route)
    }

    fn follow(&mut self, path: &Path) -> io::Result<()> {
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => drop(self.real.pop()),
                Component::Prefix(_) => self.real.push(component),
                Component::RootDir | Component::Normal(_) => self.enter(component)?,
            }
        }
        Ok(())
    }

    fn enter(&mut self, component: Component) -> io::Result<()> {
        self.real.push(component);
        match self.real.symlink_metadata() {
            Ok(found) if found.is_symlink() => {
                if self.links.len() == MAX_LINKS {
                    return Err(io::Error::other("too many levels of symbolic links"));
                }
                let target = self.real.read_link()?;
                self.links.push((self.real.clone(), target.clone()));
                self.real.pop();
                self.follow(&target)?;
            }
            Ok(_) => self.exists = true,
            Err(e) if matches!(e.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                self.exists = false
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
