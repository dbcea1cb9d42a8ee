//! A run on disk: `journal.jsonl`, a header line and then one line for each event.

use std::fs::{DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, BufRead as _, BufReader, Write as _};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Event, EventKind};

/// The version of the format that this release writes.
const VERSION: u32 = 1;
const FILE_NAME: &str = "journal.jsonl";

/// Where the `gantry` command keeps its runs, in the working directory.
pub const DEFAULT_FOLDER: &str = ".gantry/runs";

/// Why a journal could not be opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum JournalError {
    /// The file system refused.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What it said.
        cause: io::Error,
    },
    /// There is no such run.
    #[error("there is no run in {}", .0.display())]
    NotFound(PathBuf),
    /// Another process holds the run.
    #[error("{} is in use: the run is still going, or was resumed elsewhere", .0.display())]
    Locked(PathBuf),
    /// A line other than the last is not a record.
    #[error("{}:{line}: the journal is damaged: {cause}", path.display())]
    Damaged {
        /// The journal.
        path: PathBuf,
        /// The line, from 1.
        line: usize,
        /// What is wrong with it.
        cause: serde_json::Error,
    },
    /// A later release wrote it.
    #[error(
        "the journal has format version {0}, and this release reads up to {VERSION}: upgrade Gantry"
    )]
    Newer(u64),
}

pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> JournalError {
    move |cause| JournalError::Io {
        path: path.to_owned(),
        cause,
    }
}

/// A journal's first line.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Header {
    /// The version of the format.
    pub version: u32,
    /// When the run began, in RFC 3339.
    pub started: String,
    /// The definition's file, if it was loaded from one.
    pub file: Option<PathBuf>,
    /// The working directory, to which the definition's folders are relative.
    pub directory: Option<PathBuf>,
    /// The `PROVIDER:NAME` that stood in for its `[model]`.
    pub model: Option<String>,
    /// The checked definition, by which a change is noticed.
    pub definition: Value,
}

impl Header {
    pub(crate) fn new(file: Option<PathBuf>, model: Option<String>, definition: Value) -> Self {
        let started = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        Self {
            version: VERSION,
            started,
            file,
            directory: std::env::current_dir().ok(),
            model,
            definition,
        }
    }
}

/// A journal, read.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct StoredRun {
    /// The run's folder, whose name is its id.
    pub folder: PathBuf,
    /// What it was started from.
    pub header: Header,
    /// What happened, without a last record that was torn.
    pub events: Vec<Event>,
    /// Where the last whole record ends.
    whole_bytes: u64,
}

impl StoredRun {
    /// The folder of `run`, an id in `runs` or a path; by default, of the latest run in `runs`.
    pub fn find(runs: &Path, run: Option<&Path>) -> Result<PathBuf, JournalError> {
        let is_run = |folder: &PathBuf| folder.join(FILE_NAME).is_file();
        let found = match run {
            Some(run) => [runs.join(run), run.to_owned()].into_iter().find(is_run),
            // Ids sort by time.
            None => runs
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path())
                .filter(is_run)
                .max(),
        };
        found.ok_or_else(|| JournalError::NotFound(runs.join(run.unwrap_or(Path::new("")))))
    }

    /// Reads the run in `folder`, which may still be going.
    pub fn read(folder: &Path) -> Result<Self, JournalError> {
        let path = folder.join(FILE_NAME);
        let mut reader = BufReader::new(File::open(&path).map_err(at(&path))?);
        let (mut header, mut events, mut whole_bytes) = (None, Vec::new(), 0);
        let mut text = Vec::new();
        for line in 1.. {
            text.clear();
            reader.read_until(b'\n', &mut text).map_err(at(&path))?;
            if !text.ends_with(b"\n") {
                break;
            }
            let damaged = |cause| JournalError::Damaged {
                path: path.clone(),
                line,
                cause,
            };
            if header.is_none() {
                let first: Value = serde_json::from_slice(&text).map_err(damaged)?;
                if let Some(version) = first["version"]
                    .as_u64()
                    .filter(|version| *version > VERSION.into())
                {
                    return Err(JournalError::Newer(version));
                }
                header = Some(serde_json::from_value(first).map_err(damaged)?);
            } else {
                match serde_json::from_slice(&text) {
                    Ok(event) => events.push(event),
                    // A power cut can leave the last line at its full length, with a hole in it.
                    Err(_) if reader.fill_buf().map_err(at(&path))?.is_empty() => break,
                    Err(cause) => return Err(damaged(cause)),
                }
            }
            whole_bytes += text.len() as u64;
        }
        let header = header
            .filter(|_| !events.is_empty())
            .ok_or_else(|| JournalError::NotFound(folder.to_owned()))?;
        Ok(Self {
            folder: folder.to_owned(),
            header,
            events,
            whole_bytes,
        })
    }

    /// The run's id.
    pub fn id(&self) -> String {
        id_of(&self.folder)
    }
}

fn id_of(folder: &Path) -> String {
    folder
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// A journal that this process alone may append to, until it is dropped.
pub(crate) struct Journal {
    id: String,
    file: Arc<File>,
    /// The header, until it is written together with the first event.
    unwritten: Vec<u8>,
    /// After a failed write the file may end in half a record, which must stay the last.
    failed: Option<io::ErrorKind>,
    syncing: Vec<tokio::task::JoinHandle<io::Result<()>>>,
}

impl Journal {
    /// Starts a journal in a new folder of `runs`.
    pub fn create(runs: &Path, header: &Header) -> Result<Self, JournalError> {
        let digits: String = header
            .started
            .chars()
            .filter(char::is_ascii_digit)
            .collect();
        let (day, time) = digits.split_at(8);
        let folder = runs.join(format!("{day}-{time}-{:06x}", fastrand::u32(..1 << 24)));
        create_private_folder(runs)?;
        private_folders().create(&folder).map_err(at(&folder))?;
        let mut journal = Self::lock(&folder, private_file().create_new(true))?;
        journal.unwritten =
            serde_json::to_vec(header).map_err(|error| at(&folder)(error.into()))?;
        journal.unwritten.push(b'\n');
        // The journal's name must outlast a power cut too. Not every system can sync a folder.
        for folder in [&folder, runs] {
            let _ = File::open(folder).and_then(|folder| folder.sync_all());
        }
        Ok(journal)
    }

    /// Takes over the journal in `folder`, dropping a torn last record.
    pub fn reopen(folder: &Path) -> Result<(Self, StoredRun), JournalError> {
        let journal = Self::lock(folder, &private_file())?;
        let stored = StoredRun::read(folder)?;
        let path = folder.join(FILE_NAME);
        let writable = OpenOptions::new().write(true).open(&path);
        writable
            .and_then(|file| file.set_len(stored.whole_bytes))
            .map_err(at(&path))?;
        Ok((journal, stored))
    }

    fn lock(folder: &Path, options: &OpenOptions) -> Result<Self, JournalError> {
        let file = open_locked(&folder.join(FILE_NAME), options)?;
        Ok(Self {
            id: id_of(folder),
            file: Arc::new(file),
            unwritten: Vec::new(),
            failed: None,
            syncing: Vec::new(),
        })
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// Appends an event. An intent or an ending is on the disk when this returns. A result is on its
    /// way there while the model is asked.
    pub async fn append(&mut self, event: &Event) -> io::Result<()> {
        if let Some(kind) = self.failed {
            return Err(kind.into());
        }
        let mut bytes = std::mem::take(&mut self.unwritten);
        serde_json::to_writer(&mut bytes, event)?;
        bytes.push(b'\n');
        (&*self.file)
            .write_all(&bytes)
            .inspect_err(|error| self.failed = Some(error.kind()))?;
        let sync = || {
            let file = Arc::clone(&self.file);
            tokio::task::spawn_blocking(move || file.sync_data())
        };
        match event.kind {
            EventKind::Called { .. } => self.syncing.push(sync()),
            EventKind::Calling { .. } | EventKind::Ended { .. } => {
                self.syncing.push(sync());
                for synced in self.syncing.drain(..) {
                    synced.await??;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// Opens a file that no other process may hold at the same time.
pub(crate) fn open_locked(path: &Path, options: &OpenOptions) -> Result<File, JournalError> {
    let file = options.open(path).map_err(at(path))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(JournalError::Locked(path.to_owned())),
        Err(TryLockError::Error(cause)) => Err(at(path)(cause)),
    }
}

/// Makes sure of a folder that only its owner can read and that git ignores.
pub(crate) fn create_private_folder(folder: &Path) -> Result<(), JournalError> {
    private_folders()
        .recursive(true)
        .create(folder)
        .map_err(at(folder))?;
    let ignore = folder.join(".gitignore");
    match private_file().create_new(true).open(&ignore) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        created => created
            .and_then(|mut file| file.write_all(b"*\n"))
            .map_err(at(&ignore)),
    }
}

fn private_folders() -> DirBuilder {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
}

pub(crate) fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).append(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}
