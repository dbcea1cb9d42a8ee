//! Finding, weighing and signalling processes. All but signalling needs Linux.

use std::fmt::Display;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// A process, which may end at any time. What cannot be read of it is empty.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Process(pub u32);

impl Process {
    /// Every process of the machine.
    pub fn all() -> impl Iterator<Item = Self> {
        let entries = std::fs::read_dir("/proc").expect("Linux").flatten();
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok().map(Self))
    }

    /// Its children, and theirs.
    pub fn descendants(self) -> Vec<Self> {
        let threads = self.file("task").read_dir().into_iter().flatten().flatten();
        let lists: String = threads
            .flat_map(|thread| std::fs::read_to_string(thread.path().join("children")))
            .collect();
        let children = lists.split_whitespace().flat_map(str::parse).map(Self);
        children
            .flat_map(|child| [vec![child], child.descendants()].concat())
            .collect()
    }

    /// Its program and arguments, with spaces between them.
    pub fn command_line(self) -> String {
        self.read("cmdline").replace('\0', " ")
    }

    /// The file that it runs.
    pub fn program(self) -> PathBuf {
        self.file("exe").read_link().unwrap_or_default()
    }

    /// Its working directory.
    pub fn directory(self) -> PathBuf {
        self.file("cwd").read_link().unwrap_or_default()
    }

    /// How many files it has open.
    pub fn open_files(self) -> usize {
        self.file("fd").read_dir().map_or(0, Iterator::count)
    }

    /// A measure of its memory in MB: `VmRSS` for now, `VmHWM` for its peak, `RssAnon` for its
    /// heap, `Pss` for its share of what it has in common with others.
    pub fn memory_mb(self, field: &str) -> Option<f64> {
        let status = self.read(if field == "Pss" {
            "smaps_rollup"
        } else {
            "status"
        });
        let line = status.lines().find(|line| line.starts_with(field))?;
        Some(line.split_whitespace().nth(1)?.parse::<f64>().ok()? / 1024.0)
    }

    fn file(self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.0).into()
    }

    fn read(self, name: &str) -> String {
        String::from_utf8_lossy(&std::fs::read(self.file(name)).unwrap_or_default()).into_owned()
    }
}

/// The processes that have `argument` among their arguments.
pub fn processes_with(argument: &str) -> Vec<Process> {
    Process::all()
        .filter(|process| {
            process
                .read("cmdline")
                .split('\0')
                .any(|found| found == argument)
        })
        .collect()
}

/// Sends a signal, such as `INT`, to each process id, or to the group of one with `-` before it.
pub fn signal(name: &str, targets: impl IntoIterator<Item = impl Display>) {
    // One may have ended already.
    _ = Command::new("sh")
        .args(["-c", r#"kill -s "$0" -- "$@""#, name])
        .args(targets.into_iter().map(|target| target.to_string()))
        .stderr(Stdio::null())
        .status();
}
