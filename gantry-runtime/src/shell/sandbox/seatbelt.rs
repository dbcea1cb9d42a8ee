//! macOS: a Seatbelt profile. Where rules overlap, the last one holds.

use std::ffi::OsString;
use std::fmt::Write as _;
use std::path::Path;

use tokio::process::Command;

use super::{Fence, Layout, Sandbox};
use crate::process::{self, SHELL};

pub(super) const PROGRAM: &str = "/usr/bin/sandbox-exec";

const BASE: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork ipc-posix-sem ipc-posix-shm file-read-metadata sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.proc"))
(deny process-info*)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (literal "/dev/zero") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null") (subpath "/dev/fd"))
"#;

const NETWORK: &str = r#"(allow system-socket)
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-inbound network-bind (local ip))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
"#;

pub(super) fn command(sandbox: &Sandbox, layout: &Layout) -> Command {
    let mut command = process::command(&sandbox.program);
    let mut profile = [BASE, if sandbox.network { NETWORK } else { "" }].concat();
    let mut count = 0;
    // Paths go in as parameters, so that no name can become part of the profile.
    let mut rule = |verdict: &str, extent: &str, path: &Path| {
        count += 1;
        let _ = writeln!(profile, "({verdict} ({extent} (param \"P{count}\")))");
        command.arg(OsString::from_iter([
            format!("-DP{count}=").as_ref(),
            path.as_os_str(),
        ]));
    };
    for path in &sandbox.access.readable {
        rule("allow file-read* file-map-executable", "subpath", path);
    }
    for path in sandbox.access.writable.iter().chain([&sandbox.private]) {
        rule(
            "allow file-read* file-map-executable file-write*",
            "subpath",
            path,
        );
        rule("deny file-write-unlink", "literal", path);
    }
    for folder in sandbox.pinned(layout) {
        rule("deny file-write-unlink", "literal", folder);
    }
    for (path, fence) in &layout.fences {
        match fence {
            Fence::Hidden => rule("deny file-read* file-write* file-link", "subpath", path),
            Fence::ReadOnly | Fence::Absent => rule("deny file-write* file-link", "subpath", path),
            Fence::Link(_) => rule("deny file-write*", "literal", path),
        }
    }
    command.args(["-p", &profile, "--", SHELL]);
    command
}
