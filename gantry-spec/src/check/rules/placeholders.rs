//! `{input}` and `{{secret}}` in the task, the instructions and the flow.

use std::collections::HashSet;

use super::Context;
use crate::catalog::Family;
use crate::check::includes::Included;
use crate::check::report::{Finding, Spot};
use crate::check::tree::Place;
use crate::check::words::{code, suggest};
use crate::codes;
use crate::template::{Piece, pieces};

/// What reads a template, which decides whether a secret may stand in it.
#[derive(Clone, Copy)]
enum Reader<'a> {
    Model,
    Tool(&'a str),
    /// A flow's target, `expect` or answer: compared with the view, which never shows a secret.
    Matcher,
}

/// The names that were mentioned, or that a reported slip probably meant.
#[derive(Default)]
struct Mentions {
    inputs: HashSet<String>,
    secrets: HashSet<String>,
    has_unknown: bool,
}

impl Context<'_> {
    pub(super) fn placeholders(&mut self, included: &Included) {
        let (definition, root) = (self.definition, self.root);
        let agent = root.get("agent");
        let mut seen = Mentions::default();
        for key in ["task", "instructions"] {
            self.templates(agent.get(key), Reader::Model, &mut seen);
        }
        if let (Some(file), Some(text)) = (included.instructions, &definition.agent.instructions) {
            self.template(
                text,
                &Spot::new(file, 0..text.len()),
                Reader::Model,
                &mut seen,
            );
        }
        if let (Some(document), Some(flow)) = (&included.flow, &definition.flow) {
            for (place, step) in document.root().get("steps").items(&flow.steps) {
                self.templates(place.get("args"), Reader::Tool(&step.tool), &mut seen);
                for key in ["target", "to", "expect"] {
                    self.templates(place.get(key), Reader::Matcher, &mut seen);
                }
            }
            self.templates(document.root().get("answer"), Reader::Matcher, &mut seen);
        }
        for table in ["model", "perception", "lenses", "tools"] {
            self.never_filled(root.get(table), &mut seen);
        }
        let is_unread = |key: &str, read: bool| agent.get(key).is_given() && !read;
        if seen.has_unknown
            || is_unread("flow", included.flow.is_some())
            || is_unread("instructions_file", included.instructions.is_some())
        {
            return;
        }
        for name in definition
            .inputs
            .keys()
            .filter(|name| crate::template::is_name(name) && !seen.inputs.contains(*name))
        {
            let finding = codes::UNUSED_INPUT.at(
                root.get("inputs").get(name).key(),
                format!("the input {} is never used", code(name)),
            );
            self.add(finding.help(format!(
                "write `{{{name}}}` in the task, the instructions or the flow, or remove the input"
            )));
        }
        // A model may use any secret unprompted, so only a flow on its own can leave one out.
        if definition.flow.is_some() && !root.get("model").is_given() {
            for name in definition
                .secrets
                .keys()
                .filter(|name| !seen.secrets.contains(*name))
            {
                let finding = codes::UNUSED_SECRET.at(
                    root.get("secrets").get(name).key(),
                    format!("the secret {} is never used", code(name)),
                );
                self.add(finding.help(format!(
                    "write `{{{{{name}}}}}` in a step's `args`, or remove the secret"
                )));
            }
        }
    }

    /// Warns of each input or secret that a setting at or below `place` seems to use.
    fn never_filled(&mut self, place: Place<'_>, seen: &mut Mentions) {
        let (definition, text) = (self.definition, place.text().unwrap_or_default());
        for (range, piece) in pieces(text) {
            let help = match piece {
                Piece::Input(name) if definition.inputs.contains_key(name) => {
                    seen.inputs.insert(name.to_owned());
                    "write the value itself; inputs apply in the task, the instructions and the flow"
                }
                Piece::Secret(name) if definition.secrets.contains_key(name) => {
                    seen.secrets.insert(name.to_owned());
                    "secrets apply in a tool's arguments; a program gets one by `pass_env`"
                }
                _ => continue,
            };
            if !self.report.has_error_within(&place.value()) {
                let message = format!("{} is not filled in here", code(&text[range]));
                self.add(codes::NO_EFFECT.at(place.value(), message).help(help));
            }
        }
        for child in place.children() {
            self.never_filled(child, seen);
        }
    }

    /// Checks every string at or below `place`.
    fn templates(&mut self, place: Place<'_>, reader: Reader<'_>, seen: &mut Mentions) {
        seen.has_unknown |= place.is_broken();
        if let Some(text) = place.text() {
            self.template(text, &place.value(), reader, seen);
        }
        for child in place.children() {
            self.templates(child, reader, seen);
        }
    }

    fn template(&mut self, text: &str, whole: &Spot, reader: Reader<'_>, seen: &mut Mentions) {
        let definition = self.definition;
        let mut reported = HashSet::new();
        for (range, piece) in pieces(text) {
            let is_fine = match piece {
                Piece::Text(_) => continue,
                Piece::Input(name) => {
                    seen.inputs.insert(name.to_owned());
                    // `${HOME}` is a shell's placeholder, not ours.
                    definition.inputs.contains_key(name) || text[..range.start].ends_with('$')
                }
                Piece::Secret(name) => {
                    seen.secrets.insert(name.to_owned());
                    definition.secrets.contains_key(name) && self.may_receive(reader, name)
                }
            };
            let written = &text[range];
            if is_fine || self.report.is_full() || !reported.insert(written) {
                continue;
            }
            // Escapes move a placeholder within its string, so look for it in the file itself.
            let found = self.report.text(whole.file)[whole.span.clone()]
                .find(written)
                .map(|at| whole.span.start + at);
            let spot = Spot {
                span: found.map_or(whole.span.clone(), |at| at..at + written.len()),
                ..whole.clone()
            };
            seen.has_unknown = true;
            self.add(self.misplaced(piece, written, spot, reader));
        }
    }

    fn may_receive(&self, reader: Reader<'_>, secret: &str) -> bool {
        let secret = &self.definition.secrets[secret];
        match reader {
            Reader::Model => true,
            Reader::Matcher => false,
            // With no destination at all, the secret itself was reported.
            Reader::Tool(_) if secret.tools.is_empty() && secret.origins.is_empty() => true,
            Reader::Tool(tool) => {
                secret.tools.iter().any(|name| name == tool)
                    || (tool == "browser_type" && !secret.origins.is_empty())
            }
        }
    }

    fn misplaced(
        &self,
        piece: Piece<'_>,
        written: &str,
        spot: Spot,
        reader: Reader<'_>,
    ) -> Finding {
        let (inputs, secrets) = (&self.definition.inputs, &self.definition.secrets);
        let (Piece::Input(name) | Piece::Secret(name) | Piece::Text(name)) = piece;
        let unknown = |what: &str| {
            let finding = codes::UNKNOWN_PLACEHOLDER
                .at(spot.clone(), format!("{} names no {what}", code(written)));
            finding.given(&self.root.get(&format!("{what}s")))
        };
        match (piece, reader) {
            (Piece::Input(_), _) if secrets.contains_key(name) => unknown("input").help(format!(
                "a secret takes two pairs of braces: `{{{{{name}}}}}`"
            )),
            (Piece::Input(_), _) => {
                let declare = format!(
                    "declare it:\n[inputs]\n{name} = \"string\"\n\
                    or, for plain text, put a backslash before the brace"
                );
                unknown("input").help(suggest(name, inputs.keys().map(String::as_str), &declare))
            }
            _ if !secrets.contains_key(name) && inputs.contains_key(name) => {
                unknown("secret").help(format!("an input takes one pair of braces: `{{{name}}}`"))
            }
            _ if !secrets.contains_key(name) => unknown("secret").help(suggest(
                name,
                secrets.keys().map(String::as_str),
                &format!(
                    "declare it in `[secrets.{name}]`\n\
                    or, for plain text, put a backslash before the braces"
                ),
            )),
            (_, Reader::Tool(tool)) => {
                let table = self.root.get("secrets").get(name);
                let finding = codes::SECRET_MISDIRECTED.at(
                    spot,
                    format!("the secret `{name}` is not filled in for {}", code(tool)),
                );
                let help = match Family::of(tool) {
                    Some(Family::Browser) => "type it with `browser_type`, \
                    and list the page's origin in the secret's `origins`"
                        .into(),
                    _ => format!("add {} to the secret's `tools`", code(tool)),
                };
                finding
                    .and(&table, "its destinations")
                    .given(&table.get("tools"))
                    .given(&table.get("origins"))
                    .help(help)
            }
            _ => codes::SECRET_MISDIRECTED
                .at(
                    spot,
                    format!("the secret `{name}` is filled in only in `args`"),
                )
                .help("match other text here; the view never shows a secret"),
        }
    }
}
