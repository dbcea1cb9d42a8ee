//! Collects findings while the rules run, and turns them into diagnostics.

use std::ops::Range;
use std::sync::Arc;

use super::tree::Place;
use crate::codes::{self, Code};
use crate::diagnostic::{Label, Source, line_around};
use crate::{Diagnostic, RustItem, Severity};

/// More findings than anyone would read. Stopping here bounds the work on a hopeless file.
const MAX_FINDINGS: usize = 200;

/// A stretch of one of the report's files.
#[derive(Clone, Debug, PartialEq)]
pub struct Spot {
    pub file: usize,
    pub span: Range<usize>,
    /// The text here, or around it, was already reported, so nothing more is said of it.
    pub broken: bool,
}

impl Spot {
    pub fn new(file: usize, span: Range<usize>) -> Self {
        Self {
            file,
            span,
            broken: false,
        }
    }
}

/// A mistake, before its position is worked out.
#[must_use]
#[derive(Clone)]
pub struct Finding {
    code: &'static Code,
    message: String,
    labels: Vec<(Spot, String)>,
    help: String,
    item: Option<RustItem>,
    follows_on: bool,
}

impl Code {
    /// A finding of this kind at a spot.
    pub(crate) fn at(&'static self, spot: Spot, message: impl Into<String>) -> Finding {
        Finding {
            code: self,
            message: message.into(),
            follows_on: spot.broken,
            labels: vec![(spot, String::new())],
            help: String::new(),
            item: None,
        }
    }
}

impl Finding {
    /// Text beside the carets.
    pub fn label(mut self, text: impl Into<String>) -> Self {
        self.labels[0].1 = text.into();
        self
    }

    /// The other side of a conflict, shown if the file spells it out.
    pub fn and(mut self, place: &Place<'_>, text: impl Into<String>) -> Self {
        if place.is_given() {
            self.labels.push((place.value(), text.into()));
        }
        self.given(place)
    }

    /// Drops the finding if it may only follow from a mistake at `place`.
    pub fn given(mut self, place: &Place<'_>) -> Self {
        self.follows_on |= place.is_broken();
        self
    }

    /// Blames a Rust item.
    pub fn in_rust(mut self, item: RustItem) -> Self {
        self.item = Some(item);
        self
    }

    /// The edit that fixes it.
    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.help = text.into();
        self
    }

    fn spot(&self) -> &Spot {
        &self.labels[0].0
    }

    fn overlaps(&self, other: &Self) -> bool {
        let (a, b) = (self.spot(), other.spot());
        a.file == b.file && a.span.start < b.span.end && b.span.start < a.span.end
    }
}

#[derive(Default)]
pub struct Report {
    sources: Vec<Source>,
    findings: Vec<Finding>,
    /// Credentials, which no excerpt or message may repeat.
    hidden: Vec<Spot>,
    overflowed: bool,
}

impl Report {
    pub fn add_source(&mut self, name: String, text: String) -> usize {
        self.sources.push(Source { name, text });
        self.sources.len() - 1
    }

    pub fn text(&self, file: usize) -> &str {
        &self.sources[file].text
    }

    /// Whether it is no longer worth wording another finding.
    pub fn is_full(&self) -> bool {
        self.overflowed
    }

    pub fn has_error_within(&self, outer: &Spot) -> bool {
        self.errors()
            .any(|spot| spot.file == outer.file && outer.span.contains(&spot.span.start))
    }

    /// Whether a file that was read after this one, and so for it, has an error.
    pub fn has_error_after(&self, file: usize) -> bool {
        self.errors().any(|spot| spot.file > file)
    }

    fn errors(&self) -> impl Iterator<Item = &Spot> {
        let is_error = |finding: &&Finding| finding.code.severity == Severity::Error;
        self.findings.iter().filter(is_error).map(Finding::spot)
    }

    pub fn add(&mut self, finding: Finding) {
        let is_key = finding.code.id == codes::KEY_IN_FILE.id;
        if is_key {
            self.hidden.push(finding.spot().clone());
        }
        let repeats = |other: &Finding| {
            other.code.id == finding.code.id
                && other.overlaps(&finding)
                && (is_key || other.message == finding.message)
        };
        if finding.follows_on || self.overflowed || self.findings.iter().any(repeats) {
            return;
        }
        if self.findings.len() < MAX_FINDINGS {
            self.findings.push(finding);
            return;
        }
        self.overflowed = true;
        let message = format!("checking stopped after {MAX_FINDINGS} findings");
        self.findings.push(
            codes::TOO_LARGE
                .at(finding.spot().clone(), message)
                .help("fix those, then check again"),
        );
    }

    /// The diagnostics in file order, and the same form of each finding in `extra`.
    pub fn finish(mut self, extra: Vec<Finding>) -> (Vec<Diagnostic>, Vec<Diagnostic>) {
        let mut credentials = Vec::new();
        for spot in &self.hidden {
            let text = &mut self.sources[spot.file].text;
            let masked: String = text[spot.span.clone()].chars().map(mask).collect();
            if credentials.len() < MAX_FINDINGS {
                credentials.push(text[spot.span.clone()].trim_matches(['"', '\'']).to_owned());
            }
            text.replace_range(spot.span.clone(), &masked);
        }
        credentials.retain(|credential| credential.len() >= 8);
        let sources: Vec<Arc<Source>> = self.sources.into_iter().map(Arc::new).collect();
        self.findings
            .sort_by_key(|finding| (finding.spot().file, finding.spot().span.start));
        let convert = |findings: Vec<Finding>| {
            findings
                .into_iter()
                .map(|finding| diagnostic(finding, &sources, &credentials))
                .collect()
        };
        (convert(self.findings), convert(extra))
    }
}

/// Stars of the same length in bytes, so that every span stays true.
fn mask(c: char) -> String {
    if matches!(c, '"' | '\'' | '\n') {
        c.to_string()
    } else {
        "*".repeat(c.len_utf8())
    }
}

fn diagnostic(finding: Finding, sources: &[Arc<Source>], credentials: &[String]) -> Diagnostic {
    let safe = |text: &str| {
        let text = credentials
            .iter()
            .fold(text.to_owned(), |text, key| text.replace(key, "***"));
        let shown = |c: char| {
            if c.is_control() && c != '\n' {
                c.escape_default().to_string()
            } else {
                c.to_string()
            }
        };
        text.chars().map(shown).collect::<String>()
    };
    let label = |(spot, text): &(Spot, String)| {
        let source = Arc::clone(&sources[spot.file]);
        let start = source.text.floor_char_boundary(spot.span.start);
        // One line of a long value is enough to find it by.
        let end = source
            .text
            .ceil_char_boundary(spot.span.end)
            .clamp(start, line_around(&source.text, start).end);
        Label {
            source,
            span: start..end,
            text: safe(text),
        }
    };
    let mut labels: Vec<Label> = finding.labels.iter().map(label).collect();
    let (line, column) = labels[0].source.position(labels[0].span.start);
    let file = labels[0].source.name.clone();
    if finding.item.is_some() {
        labels.retain(|label| !label.text.is_empty());
    }
    Diagnostic {
        code: finding.code.id,
        severity: finding.code.severity,
        message: safe(&finding.message),
        file,
        line,
        column,
        help: safe(&finding.help),
        item: finding.item,
        why: finding.code.why,
        labels,
    }
}

pub fn has_errors(diagnostics: &[Diagnostic]) -> bool {
    diagnostics
        .iter()
        .any(|diagnostic| diagnostic.severity == Severity::Error)
}
