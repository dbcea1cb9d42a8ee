//! Linux: namespaces, set up by bubblewrap. What is not mounted does not exist for a command.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;

use tokio::process::Command;

use super::{Fence, Layout, Sandbox, ShellError};
use crate::process::{self, SHELL};

pub(super) const HOME: &str = "/run/gantry/home";
/// A copy of the shell that can be run but not read, which makes the kernel keep commands from
/// tracing it or opening its pipes.
const WAITING_SHELL: &str = "/run/gantry/sh";

/// Nested user namespaces are off because they would let a command get out from under a mount.
const ISOLATION: &str = "--unshare-all --unshare-user --disable-userns --cap-drop ALL \
    --die-with-parent --new-session --as-pid-1";

/// Arguments in groups, each about one place. Shallower places are mounted first.
#[derive(Default)]
struct Mounts<'a> {
    groups: Vec<(&'a Path, Vec<OsString>)>,
    /// Empty folders that become read-only once everything is mounted in them.
    scaffolding: BTreeSet<&'a Path>,
}

impl<'a> Mounts<'a> {
    fn add(&mut self, option: &str, source: Option<&Path>, place: &'a Path) {
        self.add_under(place, option, source, place);
    }

    fn add_under(&mut self, group: &'a Path, option: &str, source: Option<&Path>, place: &Path) {
        let paths = source.into_iter().chain([place]).map(OsString::from);
        self.groups.push((
            group,
            option.split(' ').map(OsString::from).chain(paths).collect(),
        ));
    }

    fn add_empty(&mut self, place: &'a Path) {
        if self.scaffolding.insert(place) {
            self.add("--tmpfs", None, place);
        }
    }
}

pub(super) fn command(sandbox: &Sandbox, layout: &Layout) -> Result<Command, ShellError> {
    let (access, mut mounts) = (&sandbox.access, Mounts::default());
    mounts.scaffolding.extend(["/", "/dev"].map(Path::new));
    mounts.add("--proc", None, Path::new("/proc"));
    mounts.add("--dev", None, Path::new("/dev"));
    mounts.add("--tmpfs", None, Path::new("/dev/shm"));
    mounts.add_empty(Path::new("/run"));
    mounts.add("--perms 0111 --file 8", None, Path::new(WAITING_SHELL));
    mounts.add(
        "--bind",
        Some(&sandbox.private.join("home")),
        Path::new(HOME),
    );
    mounts.add(
        "--bind",
        Some(&sandbox.private.join("tmp")),
        Path::new("/tmp"),
    );

    // The way to a mount below /tmp must not lead through folders that commands can replace.
    let tmp = Path::new("/tmp");
    for path in access.paths().chain(access.links.keys()) {
        let top = path
            .ancestors()
            .skip(1)
            .find(|above| above.parent() == Some(tmp));
        let is_mounted = |top: &Path| access.paths().any(|open| open == top || open == tmp);
        top.filter(|top| !is_mounted(top))
            .inspect(|top| mounts.add_empty(top));
    }
    for (link, target) in &access.links {
        mounts.add("--symlink", Some(target), link);
    }
    for path in &access.readable {
        mounts.add("--ro-bind-try", Some(path), path);
    }
    let pinned = sandbox.pinned(layout);
    for root in &access.writable {
        mounts.add("--bind", Some(root), root);
        // A mount point cannot be renamed, even once covered. Covering it keeps the folder one
        // file system, so that other files can still be renamed in and out.
        let pins: Vec<_> = pinned
            .iter()
            .filter(|folder| folder.starts_with(root))
            .collect();
        pins.iter()
            .for_each(|folder| mounts.add_under(root, "--bind", Some(folder), folder));
        if !pins.is_empty() {
            mounts.add("--bind", Some(root), root);
        }
    }
    for (path, fence) in &layout.fences {
        match fence {
            Fence::ReadOnly => mounts.add("--ro-bind", Some(path), path),
            Fence::Hidden if path.is_dir() => {
                mounts.add_empty(path);
                // Or `git clean` and `git stash` would try to remove the folder, and fail.
                mounts.add_under(
                    path,
                    "--ro-bind",
                    Some(&sandbox.private.join("gitignore")),
                    &path.join(".gitignore"),
                );
            }
            Fence::Hidden => mounts.add("--ro-bind", Some(Path::new("/dev/null")), path),
            Fence::Link(_) | Fence::Absent => {}
        }
    }
    mounts
        .groups
        .sort_by_key(|(place, _)| place.components().count());

    let mut command = process::command(SHELL);
    command
        .args(["-c", "exec \"$@\" 8</bin/sh", "sh"])
        .arg(&sandbox.program);
    command
        .args(ISOLATION.split(' '))
        .args(sandbox.network.then_some("--share-net"));
    command.args(
        mounts
            .groups
            .into_iter()
            .flat_map(|(_, arguments)| arguments),
    );
    for place in mounts
        .scaffolding
        .into_iter()
        .filter(|place| !access.writable.iter().any(|root| root == place))
    {
        command.arg("--remount-ro").arg(place);
    }
    command
        .arg("--chdir")
        .arg(&sandbox.workspace)
        .args(["--", WAITING_SHELL]);
    #[cfg(target_os = "linux")]
    if sandbox.network {
        close_abstract_sockets(&mut command)?;
    }
    Ok(command)
}

/// Sharing the network also shares abstract sockets, such as the X server's. Landlock closes
/// them from Linux 6.12 on.
#[cfg(target_os = "linux")]
fn close_abstract_sockets(command: &mut Command) -> std::io::Result<()> {
    use landlock::{Ruleset, RulesetAttr as _, Scope};

    let ruleset = Ruleset::default()
        .scope(Scope::AbstractUnixSocket)
        .and_then(Ruleset::create);
    let mut ruleset = Some(ruleset.map_err(std::io::Error::other)?);
    let restrict = move || match ruleset.take().map(landlock::RulesetCreated::restrict_self) {
        Some(Ok(_)) => Ok(()),
        _ => Err(std::io::ErrorKind::PermissionDenied.into()),
    };
    // SAFETY: the ruleset is already built, so `restrict` makes only system calls.
    unsafe { command.pre_exec(restrict) };
    Ok(())
}
