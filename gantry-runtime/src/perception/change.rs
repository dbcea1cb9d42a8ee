//! What changed between two views, in as few tokens as will say it exactly.
//!
//! - `~ LINE` replaces the line that has the same ref, or a page's first or last line.
//! - `@N` moves to line N of the old view; the enclosing line follows, where there is one.
//! - `+ LINE` adds a line there and `- LINE` removes one. `-… N more` stands for N removed lines.

use std::collections::HashMap;
use std::fmt::Write as _;

use gantry_view::{enclosing, names_page, ref_of};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::text::clip;

/// Comparing is quadratic at worst. No view of a screen comes near this.
const MAX_LINES: usize = 3000;
const CONTEXT_CHARS: usize = 48;

/// How `new` differs from `old`, or `None` if `new` itself is no longer.
pub(super) fn describe(old: &str, new: &str) -> Option<String> {
    let (old_lines, new_lines): (Vec<_>, Vec<_>) =
        (old.split('\n').collect(), new.split('\n').collect());
    if old_lines.len().max(new_lines.len()) > MAX_LINES {
        return None;
    }
    let mut uses = HashMap::<_, usize>::new();
    for reference in old_lines.iter().filter_map(|line| identity(line)) {
        *uses.entry(reference).or_default() += 1;
    }
    // Lines are matched by ref where they have one, so that an element's new state is one `~` line.
    let key = |line| {
        identity(line)
            .filter(|reference| uses.get(reference) == Some(&1))
            .ok_or(line)
    };
    let old_keys: Vec<_> = old_lines.iter().copied().map(key).collect();
    let new_keys: Vec<_> = new_lines.iter().copied().map(key).collect();

    let mut change = String::new();
    // Counted here: the position that an operation gives on its empty side is not reliable.
    let (mut old_at, mut new_at) = (0, 0);
    for operation in capture_diff_slices(Algorithm::Myers, &old_keys, &new_keys) {
        let (tag, old_range, new_range) = operation.as_tag_tuple();
        let removed = &old_lines[old_at..old_at + old_range.len()];
        let added = &new_lines[new_at..new_at + new_range.len()];
        if tag == DiffTag::Equal {
            for (_, line) in removed.iter().zip(added).filter(|(old, new)| old != new) {
                let _ = writeln!(change, "~ {line}");
            }
        } else {
            let first = added.first().or(removed.first());
            let parent = first.and_then(|line| enclosing(&new_lines[..new_at], line));
            write_hunk(&mut change, old_at, parent, removed, added);
        }
        old_at += removed.len();
        new_at += added.len();
    }
    change.pop();
    (change.len() < new.len()).then_some(change)
}

/// What a line stays known by when it changes: its ref, or that it names the page or what lies
/// outside the view.
fn identity(line: &str) -> Option<&str> {
    let outside = line.starts_with('(') && line.contains(" screens ");
    ref_of(line)
        .or(names_page(line).then_some("page"))
        .or(outside.then_some("screens"))
}

fn write_hunk(
    change: &mut String,
    at: usize,
    parent: Option<&str>,
    removed: &[&str],
    added: &[&str],
) {
    let parent = parent.map(|line| format!(" in {}", clip(line.trim_start(), CONTEXT_CHARS)));
    let _ = writeln!(change, "@{}{}", at + 1, parent.unwrap_or_default());
    let gone = |line: &&str| format!("- {}\n", clip(line, CONTEXT_CHARS));
    match removed {
        [first, between @ .., last] if between.len() > 1 => {
            let _ = write!(
                change,
                "{}-… {} more\n{}",
                gone(first),
                between.len(),
                gone(last)
            );
        }
        few => change.extend(few.iter().map(gone)),
    }
    change.extend(added.iter().flat_map(|line| ["+ ", line, "\n"]));
}

/// The view that `change` turns `old` into, as a reader of both would work it out.
pub(crate) fn apply(old: &str, change: &str) -> String {
    let old: Vec<_> = old.split('\n').collect();
    let (mut new, mut at) = (Vec::new(), 0);
    for line in change.split('\n') {
        let number = |text: &str| {
            text.split(' ')
                .next()
                .and_then(|word| word.parse::<usize>().ok())
        };
        let (kept_until, dropped, added) = if let Some(line) = line.strip_prefix("~ ") {
            (
                old.iter().position(|old| identity(old) == identity(line)),
                1,
                Some(line),
            )
        } else if let Some(position) = line.strip_prefix('@') {
            (number(position).map(|line| line.saturating_sub(1)), 0, None)
        } else if let Some(count) = line.strip_prefix("-… ") {
            (None, number(count).unwrap_or(0), None)
        } else {
            (
                None,
                usize::from(line.starts_with('-')),
                line.strip_prefix("+ "),
            )
        };
        let kept_until = kept_until.unwrap_or(at);
        new.extend(old.get(at..kept_until).unwrap_or_default());
        new.extend(added);
        at = kept_until + dropped;
    }
    new.extend(old.get(at..).unwrap_or_default());
    new.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_a_changed_element_once_and_a_new_line_by_its_row() {
        let rest =
            "\ntext \"A long paragraph that stays the same, and makes the whole view the longer.\"";
        let old = format!("e1 textbox \"Email\"\nrow \"db\"\n e2 button \"Delete\"{rest}");
        let new = format!(
            "e1 textbox \"Email\" focused\nrow \"db\"\n e2 button \"Delete\"\n e3 button \"Sure?\"{rest}"
        );
        let change = "~ e1 textbox \"Email\" focused\n@4 in row \"db\"\n+  e3 button \"Sure?\"";
        assert_eq!(describe(&old, &new).as_deref(), Some(change));
    }

    #[test]
    fn the_old_view_and_the_change_give_the_new_view() {
        let mut random = fastrand::Rng::with_seed(5);
        let line = |random: &mut fastrand::Rng| {
            let start =
                ["", " ", "  ", "- ", "@3 ", "~ ", "page \"", "(2 screens "][random.usize(..8)];
            let reference = if random.bool() {
                format!("e{} ", random.u8(..40))
            } else {
                String::new()
            };
            format!(
                "{start}{reference}text {:?}",
                "word ".repeat(random.usize(..14))
            )
        };
        let mut changes = 0;
        for _ in 0..3000 {
            let mut lines: Vec<_> = (0..random.usize(1..40))
                .map(|_| line(&mut random))
                .collect();
            let old = lines.join("\n");
            for _ in 0..random.usize(1..5) {
                let start = random.usize(..=lines.len());
                let end = (start + random.usize(..7)).min(lines.len());
                let added: Vec<_> = (0..random.usize(..3)).map(|_| line(&mut random)).collect();
                lines.splice(start..end, added);
                lines
                    .iter_mut()
                    .filter(|_| random.u8(..20) == 0)
                    .for_each(|line| line.push_str(" focused"));
            }
            let new = lines.join("\n");
            if let Some(change) = describe(&old, &new) {
                assert_eq!(apply(&old, &change), new, "{old}\n----\n{change}");
                changes += 1;
            }
        }
        assert!(changes > 2000, "only {changes} cases were changes");
    }
}
