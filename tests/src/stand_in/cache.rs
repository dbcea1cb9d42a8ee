//! The prompt cache. Entries never expire.

use std::collections::HashSet;

use gantry_runtime::Usage;

use super::Format;
use super::prompt::{Prefix, Prompt};

/// How many blocks Anthropic searches from a breakpoint, the breakpoint included.
const LOOK_BACK: usize = 20;

#[derive(Default)]
pub struct Cache(HashSet<u64>);

impl Cache {
    /// The input side of the bill for `prompt`, whose entries are then written.
    ///
    /// Anthropic writes at breakpoints and looks back a short way from them. The others write
    /// unasked at the end of the request, and find any earlier entry.
    pub fn bill(&mut self, format: Format, prompt: &Prompt, minimum: u64) -> Usage {
        let prefixes = &prompt.prefixes;
        let (writes_at, look_back): (Vec<usize>, _) = match format {
            Format::Anthropic => (
                (0..prefixes.len())
                    .filter(|&i| prefixes[i].breakpoint)
                    .collect(),
                LOOK_BACK,
            ),
            _ => (
                prefixes.len().checked_sub(1).into_iter().collect(),
                usize::MAX,
            ),
        };
        let reachable = writes_at
            .iter()
            .flat_map(|&i| prefixes[..=i].iter().rev().take(look_back));
        let read = longest(reachable.filter(|prefix| self.0.contains(&prefix.hash)));
        let entries = writes_at
            .iter()
            .map(|&i| &prefixes[i])
            .filter(|p| p.tokens >= minimum);
        self.0.extend(entries.clone().map(|prefix| prefix.hash));
        Usage {
            input_tokens: prompt.tokens(),
            cached_tokens: read,
            cache_write_tokens: longest(entries).saturating_sub(read),
            output_tokens: 0,
        }
    }
}

fn longest<'a>(prefixes: impl Iterator<Item = &'a Prefix>) -> u64 {
    prefixes.map(|prefix| prefix.tokens).max().unwrap_or(0)
}
