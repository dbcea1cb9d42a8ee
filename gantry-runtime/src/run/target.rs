//! Names a call's target, for progress, approval and the record.

use gantry_spec::catalog::Family;
use gantry_spec::flow::Target;
use gantry_view::{enclosing, ref_of, texts_of_line};
use serde_json::Value;

use super::Run;
use crate::Content;
use crate::session::Prepared;

impl Run {
    /// What the ref of `call` stands for. A flow knows what it `found_by`.
    ///
    /// A description that singles the target out takes a search of the whole page. Only a person
    /// who is `asked` and a new step of a flow need one.
    pub(super) async fn target_of(
        &self,
        call: &Prepared,
        found_by: Option<Target>,
        asked: bool,
    ) -> Option<Target> {
        let known = match found_by {
            _ if asked => None,
            None if self.recorder.is_none() => self.as_shown(&call.arguments),
            target => target,
        };
        match known {
            None => self.session.describe(call, "ref").await,
            known => known,
        }
    }

    /// What the model has just read about the ref among `arguments`.
    fn as_shown(&self, arguments: &Value) -> Option<Target> {
        let turns = self.state.history.turns().iter().rev().take(2);
        // Only the browser's results quote what is in them. Any other could forge a line.
        let results = turns
            .flat_map(|turn| turn.reply.calls.iter().zip(&turn.results))
            .filter(|(call, _)| Family::of(&call.name) == Some(Family::Browser))
            .map(|(_, result)| Content::text_of(&result.content));
        let reference = arguments["ref"].as_str()?;
        [self.session.viewer.text()]
            .into_iter()
            .chain(results)
            .find_map(|text| target(&text, reference))
    }
}

/// The role, name and row on the line of `reference`, in a view or in a search's result.
fn target(shown: &str, reference: &str) -> Option<Target> {
    let lines: Vec<_> = shown.lines().collect();
    let at = lines
        .iter()
        .position(|line| ref_of(line) == Some(reference))?;
    let (role, rest) = lines[at].trim_start()[reference.len()..]
        .trim_start()
        .split_once(' ')?;
    if !rest.starts_with('"') {
        return None;
    }
    let mut texts = texts_of_line(rest).into_iter();
    let name = texts.next()?;
    let within = match enclosing(&lines[..at], lines[at]) {
        Some(parent) if parent.contains('"') => texts_of_line(parent).into_iter().next(),
        _ => texts.last().filter(|_| rest.contains(" in \"")),
    };
    Some(Target {
        role: Some(role.to_owned()),
        name: Some(name),
        within,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_ref_is_named_by_its_line_and_its_row() {
        let shown = r#"row "staging-old" "2 GB"
 e7 button "Delete"
 e70 checkbox checked
e9 textbox "Email" value="a@b.c"
e56 button "Open" in "Customer 150""#;
        let named = |reference| {
            let target = super::target(shown, reference)?;
            let words = [target.role, target.name, target.within]
                .into_iter()
                .flatten();
            Some(words.collect::<Vec<_>>().join("/"))
        };
        assert_eq!(named("e7").unwrap(), "button/Delete/staging-old");
        assert_eq!(named("e9").unwrap(), "textbox/Email");
        assert_eq!(named("e56").unwrap(), "button/Open/Customer 150");
        assert_eq!([named("e70"), named("e5")], [None, None]);
    }
}
