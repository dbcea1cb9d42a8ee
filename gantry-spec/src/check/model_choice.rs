//! A model chosen at run time, as `--model` spells it.

use indexmap::IndexMap;

use super::report::{Report, Spot, has_errors};
use super::rules::Context;
use super::tree::{Document, Node, Raw};
use super::words::{code, suggest};
use crate::{Checked, Definition, Diagnostics, ModelConfig, Provider, codes};

impl Checked {
    /// The same agent with the model `PROVIDER:NAME`, or `PROVIDER:NAME@BASE_URL`, held to the
    /// rules of `[model]`.
    ///
    /// The other keys of `[model]` are kept if the provider is the same, and its prices only if the
    /// name is too.
    pub fn with_model(&self, choice: &str) -> Result<Self, Diagnostics> {
        let mut report = Report::default();
        let file = report.add_source("--model".into(), choice.into());
        super::rules::credentials::scan(file, &mut report);
        let mut definition = Definition::clone(self);
        if let Some((provider, name, url)) = split(choice, file, &mut report) {
            let declared = definition
                .model
                .take()
                .filter(|model| model.provider == provider);
            let mut model = declared.unwrap_or_else(|| ModelConfig::new(provider, name));
            model.prices = model.prices.filter(|_| model.name == name);
            model.name = name.to_owned();
            model.base_url = url.map(str::to_owned).or(model.base_url);
            definition.model = Some(model);

            let document = as_document(choice, url, file);
            Context {
                definition: &definition,
                root: document.root(),
                program: None,
                report: &mut report,
            }
            .model();
        }
        let (diagnostics, _) = report.finish(Vec::new());
        if has_errors(&diagnostics) {
            return Err(Diagnostics(diagnostics));
        }
        Ok(Self::new(definition, self.files().to_vec()))
    }
}

fn split<'a>(
    choice: &'a str,
    file: usize,
    report: &mut Report,
) -> Option<(Provider, &'a str, Option<&'a str>)> {
    let spot = |end| Spot::new(file, 0..end);
    let (written, rest) = choice.split_once(':').unwrap_or((choice, ""));
    let (name, url) = rest
        .match_indices('@')
        .map(|(at, _)| (&rest[..at], &rest[at + 1..]))
        .find(|(_, after)| is_address(after))
        .map_or((rest, None), |(name, url)| (name, Some(url)));
    if name.trim().is_empty() {
        let finding =
            codes::MISSING_KEY.at(spot(choice.len()), "a model is chosen as `PROVIDER:NAME`");
        let help = "write, for example, `anthropic:claude-sonnet-5-6` or \
            `openai_compatible:NAME@http://localhost:11434/v1`";
        report.add(finding.help(help));
        return None;
    }
    let provider = Provider::ALL
        .into_iter()
        .find(|provider| provider.name().eq_ignore_ascii_case(written));
    if provider.is_none() {
        let finding = codes::UNKNOWN_VALUE.at(
            spot(written.len()),
            format!("unknown provider {}", code(written)),
        );
        report.add(finding.help(suggest(written, Provider::ALL.map(Provider::name), "")));
    }
    Some((provider?, name.trim(), url))
}

/// Whether what follows an `@` is meant as a server, since model names may hold `@` and `:` too.
/// One that was taken for part of the name would send the run to the provider's own server.
fn is_address(text: &str) -> bool {
    let authority = text.split('/').next().unwrap_or(text);
    let has_port = authority
        .rsplit_once(':')
        .is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    let is_host = authority == "localhost" || (authority.contains('.') && text.contains('/'));
    text.starts_with("http") || authority.ends_with(':') || has_port || is_host
}

/// The choice as if it were a `[model]` table, so that the rules can point into it.
fn as_document(choice: &str, url: Option<&str>, file: usize) -> Document {
    let table = |entries: IndexMap<String, Node>| Node::new(0..choice.len(), Raw::Table(entries));
    let url = url.map(|url| {
        (
            "base_url".to_owned(),
            Node::new(
                choice.len() - url.len()..choice.len(),
                Raw::Text(url.into()),
            ),
        )
    });
    Document {
        file,
        root: table([("model".to_owned(), table(url.into_iter().collect()))].into()),
    }
}
