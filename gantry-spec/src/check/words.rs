//! Wording shared by the rules: quoting, listing and "did you mean".

/// User text, cut to a length that suits a message.
pub fn clip(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// User text in backticks.
pub fn code(text: &str) -> String {
    format!("`{}`", clip(text).replace('\n', "\\n"))
}

/// `a`, `b` or `c`.
pub fn either<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 24;
    let mut names: Vec<String> = names.into_iter().take(SHOWN + 1).map(code).collect();
    if names.len() > SHOWN {
        names[SHOWN] = "others".into();
    }
    match names.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, rest)) => format!("{} or {last}", rest.join(", ")),
        None => String::new(),
    }
}

/// The letters and digits of a name, in lower case.
fn squash(name: &str) -> String {
    name.chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .take(80)
        .collect()
}

/// The candidate that `name` is a slip of the fingers for: a few letters, case or separators apart.
pub fn typo_of<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = squash(name);
    let scored = candidates.into_iter().filter_map(|candidate| {
        let other = squash(candidate);
        let allowed = (name.len().max(other.len()) / 3).min(2);
        let distance = (name.len().abs_diff(other.len()) <= allowed)
            .then(|| strsim::osa_distance(&name, &other))?;
        (distance <= allowed).then_some((distance, candidate))
    });
    scored
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// The candidate that `name` most likely means: a typo of it, or the only one that it abridges,
/// extends or reorders.
pub fn closest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str> + Clone,
) -> Option<&'a str> {
    typo_of(name, candidates.clone()).or_else(|| {
        let short = squash(name);
        let mut related = candidates.into_iter().filter(|candidate| {
            let other = squash(candidate);
            let overlaps =
                other.contains(&short) || short.starts_with(&other) || short.ends_with(&other);
            (short.len().min(other.len()) >= 3 && overlaps) || same_words(name, candidate)
        });
        related.next().filter(|_| related.next().is_none())
    })
}

/// Whether two names are the same words in any order, as `run_shell` and `shell_run` are.
pub fn same_words(a: &str, b: &str) -> bool {
    let words = |name: &str| {
        let mut words: Vec<String> = name.split(['_', '-', '.']).map(squash).collect();
        words.sort();
        words
    };
    a.len() == b.len() && words(a) == words(b)
}

/// Help for a name that is none of `candidates`; `otherwise` is the fix if there are none.
pub fn suggest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str> + Clone,
    otherwise: &str,
) -> String {
    match (closest(name, candidates.clone()), either(candidates)) {
        (Some(meant), _) => format!("did you mean {}?", code(meant)),
        (None, all) if all.is_empty() => otherwise.to_owned(),
        (None, all) if otherwise.is_empty() => format!("use {all}"),
        (None, all) => format!("use {all}, or {otherwise}"),
    }
}
