//! The system and toolchain files that ordinary work needs, without the credentials among them.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::process::{self, Variables};
use crate::protection::home;

/// Variables that say where toolchains are, or which version to use.
pub(in crate::shell) const VARIABLES: &str = "CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN PYENV_ROOT PYENV_VERSION \
    VIRTUAL_ENV CONDA_PREFIX NVM_DIR RBENV_ROOT ASDF_DATA_DIR MISE_DATA_DIR JAVA_HOME GOROOT DEVELOPER_DIR SDKROOT";

const SYSTEM: &str =
    "/usr /bin /sbin /lib /lib32 /lib64 /nix/store /opt/homebrew /home/linuxbrew/.linuxbrew";
const MACOS_SYSTEM: &str = "/System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes /Library/Apple \
    /Library/Developer /Library/Frameworks /Library/Java /Applications/Xcode.app /private/var/db/timezone \
    /private/var/select /private/var/db/xcode_select_link";
/// How the harmless entries of `/etc` begin. The rest may hold passwords, and root can read them.
const ETC_PREFIXES: &str = "alternatives fonts java- ld.so. localtime magic mime.types nsswitch.conf os-release \
    perl protocols python services terminfo timezone";
const ETC_PATHS: &str = "passwd group hosts resolv.conf ssl/certs ssl/cert.pem ssl/openssl.cnf ca-certificates \
    pki/ca-trust pki/tls/certs pki/tls/cert.pem crypto-policies maven/m2.conf";
/// Each toolchain's variable, and where it is in the home folder when that is not set.
const HOMES: [(&str, &str); 12] = [
    ("RUSTUP_HOME", ".rustup"),
    ("PYENV_ROOT", ".pyenv"),
    ("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python"),
    ("NVM_DIR", ".nvm"),
    ("RBENV_ROOT", ".rbenv"),
    ("ASDF_DATA_DIR", ".asdf"),
    ("MISE_DATA_DIR", ".local/share/mise"),
    ("VIRTUAL_ENV", ""),
    ("CONDA_PREFIX", ""),
    ("JAVA_HOME", ""),
    ("GOROOT", ""),
    ("DEVELOPER_DIR", ""),
];
/// What a program in a `bin` folder needs from beside that folder.
const BESIDE_BIN: &str = "lib lib64 libexec include pyvenv.cfg";
/// Where package managers keep tokens, below the folder that they are installed in.
const CREDENTIALS: &str =
    "credentials credentials.toml .npmrc etc/npmrc pip.conf etc/pip.conf .condarc .netrc .pypirc";

#[derive(Default)]
pub(super) struct Toolchains {
    /// To be readable, where they exist.
    pub paths: Vec<PathBuf>,
    /// To be hidden, though they lie in `paths`.
    pub credentials: Vec<PathBuf>,
    pub variables: Variables,
    cargo_config: Option<PathBuf>,
    network: bool,
}

pub(super) fn survey(network: bool) -> Toolchains {
    let mut found = Toolchains {
        network,
        ..Toolchains::default()
    };
    let system = SYSTEM.split(' ').chain(
        MACOS_SYSTEM
            .split(' ')
            .filter(|_| cfg!(target_os = "macos")),
    );
    system.for_each(|folder| found.installation(Path::new(folder), "."));
    found
        .credentials
        .extend(["/usr/local/etc", "/usr/etc"].map(PathBuf::from));
    found.paths.extend(
        ETC_PATHS
            .split(' ')
            .map(|name| Path::new("/etc").join(name)),
    );
    for entry in fs::read_dir("/etc").into_iter().flatten().flatten() {
        if ETC_PREFIXES
            .split(' ')
            .any(|prefix| entry.file_name().to_string_lossy().starts_with(prefix))
        {
            found.paths.push(entry.path());
        }
    }
    if network {
        // Among these are the certificates that Gantry's own environment points to.
        let named = process::clean_variables(true)
            .into_iter()
            .filter(|(name, _)| {
                ["CERT", "_CA"]
                    .iter()
                    .any(|part| name.to_string_lossy().contains(part))
            });
        found.paths.extend(
            named
                .map(|(_, path)| PathBuf::from(path))
                .filter(|path| path.is_absolute()),
        );
    }

    for (variable, default) in HOMES {
        if let Some(folder) = located(variable, default) {
            found.installation(&folder, ".");
            found.variables.insert(variable.into(), folder.into());
        }
    }
    found.cargo();
    for folder in process::search_path() {
        let holds_programs = ["bin", "sbin", "shims"]
            .iter()
            .any(|name| folder.ends_with(name));
        if let Some(prefix) = folder.parent().filter(|_| holds_programs) {
            found.installation(
                prefix,
                if Some(prefix) == home().as_deref() {
                    ""
                } else {
                    BESIDE_BIN
                },
            );
            found.paths.push(folder);
        }
    }
    if let Some(base) =
        located("PYTHONUSERBASE", ".local").filter(|base| found.paths.contains(&base.join("lib")))
    {
        found.variables.insert("PYTHONUSERBASE".into(), base.into());
    }
    found.credentials.retain(|path| path.exists());
    found
}

/// A toolchain's folder, unless that would open the whole home folder.
fn located(variable: &str, default: &str) -> Option<PathBuf> {
    let folder = std::env::var_os(variable)
        .map(PathBuf::from)
        .or_else(|| Some(home()?.join(default)))?;
    let too_wide = home().is_some_and(|home| home.starts_with(&folder));
    (folder.is_absolute() && folder.is_dir() && !too_wide).then_some(folder)
}

impl Toolchains {
    /// Opens the space-separated `parts` of `folder`.
    fn installation(&mut self, folder: &Path, parts: &str) {
        self.paths
            .extend(parts.split_whitespace().map(|part| folder.join(part)));
        self.credentials
            .extend(CREDENTIALS.split(' ').map(|name| folder.join(name)));
    }

    /// Offline, cargo builds from the crates that the user has. Online it must write, so it gets
    /// a home of its own.
    fn cargo(&mut self) {
        let Some(folder) = located("CARGO_HOME", ".cargo") else {
            return;
        };
        let has_no_credentials = |file: &PathBuf| {
            let marks = ["token", "password", "secret", "key", "@"];
            fs::read_to_string(file)
                .is_ok_and(|text| !marks.iter().any(|mark| text.to_lowercase().contains(mark)))
        };
        self.cargo_config = Some(folder.join("config.toml")).filter(has_no_credentials);
        self.installation(
            &folder,
            if self.network {
                "bin"
            } else {
                "bin registry git"
            },
        );
        if !self.network {
            self.paths.extend(self.cargo_config.take());
            self.variables.insert("CARGO_HOME".into(), folder.into());
            self.variables
                .insert("CARGO_NET_OFFLINE".into(), "true".into());
        }
    }

    /// Fills the private `home`, which commands know as `seen_as`.
    pub fn furnish(&mut self, home: &Path, seen_as: &Path, writable: &[PathBuf]) -> io::Result<()> {
        if self.network {
            self.variables
                .insert("CARGO_HOME".into(), seen_as.join(".cargo").into());
            fs::create_dir(home.join(".cargo"))?;
            self.cargo_config
                .iter()
                .try_for_each(|file| fs::copy(file, home.join(".cargo/config.toml")).map(drop))?;
        }
        // Of the user's git configuration, which may hold tokens, commits need only the identity.
        let git = process::trusted_program("git", writable);
        let setting = |key: &str, default: &str| {
            let output = git.as_ref().and_then(|git| {
                Command::new(git)
                    .args(["config", "--global", "--includes", key])
                    .output()
                    .ok()
            });
            let value = output
                .and_then(|output| String::from_utf8(output.stdout).ok())
                .unwrap_or_default();
            let value = Some(value.trim())
                .filter(|value| !value.is_empty())
                .unwrap_or(default);
            value
                .replace('\\', r"\\")
                .replace('"', "\\\"")
                .replace('\n', " ")
        };
        let (name, email) = (
            setting("user.name", "Gantry"),
            setting("user.email", "gantry@localhost"),
        );
        fs::write(
            home.join(".gitconfig"),
            format!("[user]\nname = \"{name}\"\nemail = \"{email}\"\n"),
        )
    }
}
