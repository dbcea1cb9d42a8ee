//! The files and folders that a command may use.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gantry_spec::ShellConfig;

use super::ShellError;
use crate::protection::{self, Route, is_within};

/// Every path here is real, and in `writable` and `readable` none is inside another.
pub(super) struct Access {
    pub writable: Vec<PathBuf>,
    pub readable: Vec<PathBuf>,
    /// The symbolic links by which those paths are known, and what each says.
    pub links: BTreeMap<PathBuf, PathBuf>,
    /// What the definition opens besides the workspace, with the key that does.
    pub declared: Vec<(&'static str, PathBuf)>,
}

impl Access {
    /// What `config` opens, and those of `toolchains` that exist.
    pub fn new(
        config: &ShellConfig,
        workspace: &Path,
        toolchains: &[PathBuf],
    ) -> Result<Self, ShellError> {
        let mut declared = follow("writable", &config.writable)?;
        let writable = declared.iter().map(|(_, _, route)| route.real.clone());
        let writable = outermost(writable.chain([workspace.to_owned()]));
        if writable.iter().any(|folder| folder.parent().is_none()) {
            return Err(ShellError::Unconfined(
                "it would be allowed to write everywhere".into(),
            ));
        }
        declared.extend(follow("readable", &config.readable)?);

        // A command could point such a link anywhere, for the next run to open.
        let is_steerable = |route: &Route| {
            route
                .links
                .iter()
                .any(|(link, _)| is_within(link, &writable))
        };
        if let Some((key, path, _)) = declared.iter().find(|(_, _, route)| is_steerable(route)) {
            let problem = "leads through a link that commands could change: give its real path";
            return Err(ShellError::Path {
                key,
                path: path.clone(),
                problem,
            });
        }
        let found = toolchains.iter().filter_map(|path| Route::of(path).ok());
        let found: Vec<_> = found
            .filter(|route| route.exists && !is_steerable(route))
            .collect();
        let routes = || declared.iter().map(|(_, _, route)| route).chain(&found);
        let readable = routes().map(|route| route.real.clone());
        let readable = outermost(readable.filter(|path| !is_within(path, &writable)));
        let links = routes().flat_map(|route| route.links.clone());
        Ok(Self {
            links: links
                .filter(|(link, _)| !is_within(link, &readable))
                .collect(),
            declared: declared
                .into_iter()
                .map(|(key, _, route)| (key, route.real))
                .collect(),
            writable,
            readable,
        })
    }

    /// Everything that is opened.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.readable.iter().chain(&self.writable)
    }
}

fn follow(
    key: &'static str,
    paths: &[PathBuf],
) -> Result<Vec<(&'static str, PathBuf, Route)>, ShellError> {
    let follow = |path: PathBuf| match Route::of(&path)? {
        route if route.exists => Ok((key, path, route)),
        _ => Err(ShellError::Path {
            key,
            path,
            problem: "does not exist",
        }),
    };
    paths
        .iter()
        .map(|path| follow(protection::absolute(path)))
        .collect()
}

/// `paths` without those that lie inside another.
fn outermost(paths: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut paths: Vec<_> = paths.collect();
    paths.sort();
    paths.dedup_by(|inner, outer| inner.starts_with(outer));
    paths
}
