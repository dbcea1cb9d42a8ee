//! `file_read` and `file_list`, a page at a time.

use std::io::{self, BufRead as _, BufReader, Read as _};
use std::sync::Arc;

use serde::Deserialize;

use super::workspace::{Access, Workspace, explain};
use crate::{Image, Secrets, ToolError, ToolOutput, escape_controls};

const MAX_IMAGE_BYTES: u64 = 32 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Read {
    path: String,
    offset: Option<usize>,
    limit: Option<usize>,
    skip: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct List {
    path: Option<String>,
    offset: Option<usize>,
}

#[derive(Clone)]
pub(super) struct Pages {
    pub secrets: Arc<Secrets>,
    pub max_bytes: usize,
}

/// Picks a stretch out of text that goes by.
struct Window {
    lines_to_skip: usize,
    bytes_to_skip: usize,
    /// One more than is shown, to tell whether more follows.
    capacity: usize,
    bytes: Vec<u8>,
}

impl Window {
    fn push(&mut self, mut piece: &[u8]) {
        while self.lines_to_skip > 0 {
            let Some(end) = memchr::memchr(b'\n', piece) else {
                return;
            };
            (piece, self.lines_to_skip) = (&piece[end + 1..], self.lines_to_skip - 1);
        }
        if self.bytes_to_skip > 0 {
            let skipped = self.bytes_to_skip.min(piece.len());
            let line_end = memchr::memchr(b'\n', &piece[..skipped]);
            self.bytes_to_skip = line_end.map_or(self.bytes_to_skip - skipped, |_| 0);
            piece = &piece[line_end.unwrap_or(skipped)..];
        }
        self.bytes
            .extend_from_slice(&piece[..piece.len().min(self.capacity - self.bytes.len())]);
    }
}

impl Pages {
    pub fn read(&self, workspace: &Workspace, call: Read) -> Result<ToolOutput, ToolError> {
        let resolved = workspace.resolve(&call.path, Access::Read)?;
        let read = || {
            let mut file =
                BufReader::with_capacity(64 << 10, workspace.place(&resolved, false)?.open()?);
            let start = file.fill_buf()?;
            if start.starts_with(b"\x89PNG") || start.starts_with(b"\xff\xd8\xff") {
                return read_image(file);
            }
            if start.contains(&0) {
                return Err(io::Error::other("it is binary or UTF-16, not UTF-8 text"));
            }
            self.read_text(file, &call).map(ToolOutput::text)
        };
        read().map_err(explain(&call.path))
    }

    /// The file is redacted from its start, so that no page boundary can split a secret.
    fn read_text(&self, mut file: impl io::BufRead, call: &Read) -> io::Result<String> {
        let (first, skip) = (call.offset.unwrap_or(1).max(1), call.skip.unwrap_or(0));
        let capacity = self.max_bytes.saturating_add(1);
        let mut window = Window {
            lines_to_skip: first - 1,
            bytes_to_skip: skip,
            capacity,
            bytes: Vec::new(),
        };
        let mut redacting = self.secrets.redactor().stream();
        while window.bytes.len() < capacity {
            let piece = file.fill_buf()?;
            if piece.is_empty() {
                redacting.finish(|clean| window.push(clean));
                break;
            }
            redacting.push(piece, |clean| window.push(clean));
            let length = piece.len();
            file.consume(length);
        }

        let bytes = window.bytes;
        if bytes.is_empty() {
            let lines = first - window.lines_to_skip;
            return match (first, skip) {
                (1, 0) => Ok("[the file is empty]".into()),
                _ => Err(io::Error::other(format!(
                    "that is past its end, which is at line {lines}"
                ))),
            };
        }
        let limit = call.limit.unwrap_or(usize::MAX).max(1);
        let line_ends = memchr::memchr_iter(b'\n', &bytes[..bytes.len().min(self.max_bytes)]);
        let (lines, end) = line_ends
            .take(limit)
            .enumerate()
            .last()
            .map_or((0, 0), |(i, at)| (i + 1, at + 1));
        let (end, more) = if bytes.len() < capacity && (lines < limit || end == bytes.len()) {
            (bytes.len(), String::new())
        } else if lines > 0 {
            (end, format!("[more follows: use offset={}]", first + lines))
        } else {
            let is_boundary = |&at: &usize| bytes[at] & 0xC0 != 0x80;
            let end = (self.max_bytes.saturating_sub(3)..=self.max_bytes)
                .rfind(is_boundary)
                .unwrap_or(self.max_bytes);
            (
                end,
                format!(
                    "\n[the line goes on: use offset={first} skip={}]",
                    skip + end
                ),
            )
        };
        Ok(String::from_utf8_lossy(&bytes[..end]).into_owned() + &more)
    }

    pub fn list(&self, workspace: &Workspace, call: List) -> Result<ToolOutput, ToolError> {
        let path = call.path.as_deref().unwrap_or(".");
        let resolved = workspace.resolve(path, Access::Read)?;
        let entries = workspace
            .folder(&resolved, false)
            .and_then(|folder| folder.entries()?.collect());
        let mut entries: Vec<cap_std::fs::DirEntry> = entries.map_err(explain(path))?;
        entries.sort_by_cached_key(cap_std::fs::DirEntry::file_name);

        let (first, total) = (call.offset.unwrap_or(1).max(1), entries.len());
        if first > total.max(1) {
            return Err(ToolError::new(format!("{path:?} has only {total} entries")));
        }
        let mut text = String::new();
        for (number, entry) in (1..).zip(&entries).skip(first - 1) {
            let name = self
                .secrets
                .redactor()
                .redact(&entry.file_name().to_string_lossy())
                .replace('\n', "\\n");
            let name = escape_controls(&name);
            let line = match entry.metadata() {
                Ok(found) if found.is_dir() => format!("{name}/\n"),
                Ok(found) if found.is_symlink() => format!("{name} (link)\n"),
                Ok(found) => format!("{name} ({} bytes)\n", found.len()),
                Err(_) => format!("{name}\n"),
            };
            if !text.is_empty() && text.len() + line.len() > self.max_bytes {
                text += &format!("[{} more: use offset={number}]", total + 1 - number);
                break;
            }
            text += &line;
        }
        Ok(ToolOutput::text(if total == 0 {
            "[the folder is empty]"
        } else {
            text.trim_end()
        }))
    }
}

fn read_image(file: impl io::Read) -> io::Result<ToolOutput> {
    let mut bytes = Vec::new();
    if file.take(MAX_IMAGE_BYTES).read_to_end(&mut bytes)? as u64 == MAX_IMAGE_BYTES {
        return Err(io::Error::other("the image is larger than 32 MiB"));
    }
    let image = Image::new(bytes).map_err(io::Error::other)?;
    Ok(ToolOutput::text(format!("{image:?}")).with_image(image))
}
