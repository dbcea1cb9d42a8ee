//! What the checker reports, and how it is drawn.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::Serialize;

use crate::RustItem;

/// Whether a diagnostic fails the check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// The definition is refused.
    Error,
    /// The definition is accepted.
    Warning,
}

/// One mistake. It displays as rustc's errors do, and serializes as `gantry check --json` prints it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diagnostic {
    /// The stable code, which `gantry explain` takes.
    pub code: &'static str,
    /// Whether it fails the check.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// The file that holds the mistake.
    pub file: String,
    /// Its line, from 1.
    pub line: usize,
    /// Its column in characters, from 1.
    pub column: usize,
    /// The edit that fixes it.
    pub help: String,
    /// The Rust item at fault, if the mistake is on that side.
    #[serde(skip)]
    pub item: Option<RustItem>,
    #[serde(skip)]
    pub(crate) why: &'static str,
    /// The first label is the primary one.
    #[serde(skip)]
    pub(crate) labels: Vec<Label>,
}

/// A file as diagnostics show it.
#[derive(Default, PartialEq)]
pub(crate) struct Source {
    pub name: String,
    pub text: String,
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl Source {
    /// The line and column of a byte, from 1.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let start = line_around(&self.text, offset).start;
        let line = self.text[..start].matches('\n').count() + 1;
        (line, self.text[start..offset].chars().count() + 1)
    }
}

/// The line that holds a byte, without its line break.
pub(crate) fn line_around(text: &str, offset: usize) -> Range<usize> {
    let start = text[..offset].rfind('\n').map_or(0, |at| at + 1);
    start
        ..text[offset..]
            .find('\n')
            .map_or(text.len(), |at| offset + at)
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Label {
    pub source: Arc<Source>,
    pub span: Range<usize>,
    pub text: String,
}

/// Longer lines are not shown: no one reads them, and drawing them is slow.
const MAX_EXCERPT_LINE: usize = 10_000;

impl Diagnostic {
    /// Draws the diagnostic, with terminal colours if asked.
    pub fn render(&self, color: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let mut group = Group::with_title(level.primary_title(&self.message).id(self.code));
        let files = self
            .labels
            .chunk_by(|a, b| Arc::ptr_eq(&a.source, &b.source));
        let excerpts: Vec<_> = files
            .enumerate()
            .map(|(n, labels)| Self::excerpt(labels, n == 0))
            .collect();
        if excerpts.first().is_none_or(Option::is_none) && self.item.is_none() {
            let origin = annotate_snippets::Origin::path(&self.file);
            group = group.element(origin.line(self.line).char_column(self.column));
        }
        group = group.elements(excerpts.into_iter().flatten());
        group = group
            .element(Level::NOTE.message(self.why))
            .element(Level::HELP.message(&self.help));
        let renderer = if color {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        renderer.render(&[group])
    }

    fn excerpt<'a>(
        labels: &'a [Label],
        leads: bool,
    ) -> Option<Snippet<'a, annotate_snippets::Annotation<'a>>> {
        let source = &labels.first()?.source;
        let start = line_around(
            &source.text,
            labels.iter().map(|label| label.span.start).min()?,
        )
        .start;
        let end = line_around(
            &source.text,
            labels.iter().map(|label| label.span.end).max()?,
        )
        .end;
        let text = &source.text[start..end];
        if text.is_empty() || text.lines().any(|line| line.len() > MAX_EXCERPT_LINE) {
            return None;
        }
        let annotations = labels.iter().enumerate().map(|(n, label)| {
            let kind = if leads && n == 0 {
                AnnotationKind::Primary
            } else {
                AnnotationKind::Context
            };
            let note = Some(label.text.as_str()).filter(|note| !note.is_empty());
            kind.span(label.span.start - start..label.span.end - start)
                .label(note)
        });
        let snippet = Snippet::source(text)
            .path(&source.name)
            .line_start(source.position(start).0);
        Some(snippet.annotations(annotations))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

/// Why a definition was refused: at least one error, and any warnings.
#[derive(Clone, PartialEq, Serialize)]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl Diagnostics {
    /// Draws every diagnostic, with terminal colours if asked.
    pub fn render(&self, color: bool) -> String {
        let drawn: Vec<String> = self.0.iter().map(|one| one.render(color)).collect();
        drawn.join("\n\n")
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

/// The same as `Display`, so that `unwrap` and `?` in `main` show the excerpts.
impl fmt::Debug for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Diagnostics {}
