//! `[lenses.*]`, and the tools that they are attached to.

use super::Context;
use crate::check::tree::Place;
use crate::check::words::{clip, code, either, suggest};
use crate::{Fluent, Guard, LensConfig, MAX_LENSES, Salience, SourceConfig, TargetKind, codes};

const KINDS: [TargetKind; 2] = [TargetKind::BrowserTab, TargetKind::Window];

fn noun(kind: TargetKind) -> &'static str {
    match kind {
        TargetKind::Window => "window",
        TargetKind::BrowserTab => "browser_tab",
    }
}

/// The table under `[tools]` whose actions a lens of this kind guards.
fn family(kind: TargetKind) -> &'static str {
    match kind {
        TargetKind::Window => "desktop",
        TargetKind::BrowserTab => "browser",
    }
}

impl<'a> Context<'a> {
    pub(super) fn lenses(&mut self) {
        let (definition, root) = (self.definition, self.root);
        for kind in KINDS {
            self.attachment(kind);
        }
        for (index, (name, lens)) in definition.lenses.iter().enumerate() {
            let table = root.get("lenses").get(name);
            if index == MAX_LENSES {
                let count = definition.lenses.len();
                let message =
                    format!("there are {count} lenses, and at most {MAX_LENSES} can live at once");
                let finding = codes::TOO_MANY_LENSES.at(table.value(), message);
                let help = "remove the lenses that you can do without";
                self.add(finding.label("one too many").help(help));
            }
            if !table.path("target.kind").is_broken() {
                self.lens_match(table.path("target.match"), lens);
                self.lens_contents(table, lens);
                self.starved_guards(table, lens);
                self.lens_use(table, name, lens.target.kind);
            }
        }
        let tools = &definition.tools;
        if tools.lenses.is_some() && tools.browser.is_none() && tools.desktop.is_none() {
            let message = "`[tools.lenses]` has no actions to guard";
            let help = "add `[tools.browser]` or `[tools.desktop]`, or remove this table";
            let finding = codes::LENS_WITHOUT_TOOLS
                .at(root.path("tools.lenses").value(), message)
                .given(&root.path("tools.browser"))
                .given(&root.path("tools.desktop"));
            self.add(finding.help(help));
        }
    }

    /// The `lens` key of the tools that take a lens of this kind.
    fn lens_key(&self, kind: TargetKind) -> Place<'a> {
        self.root.get("tools").get(family(kind)).get("lens")
    }

    /// Checks that the lens has something to pin, and something to guard.
    fn lens_use(&mut self, table: Place<'_>, name: &str, kind: TargetKind) {
        let (tools, lenses) = (&self.definition.tools, &self.definition.lenses);
        let may_have_browser = self.first_source(SourceConfig::is_web_page).is_some()
            || self.root.get("perception").has_broken_entry()
            || tools.browser.is_some();
        // A `lens` that was refused may be meant for this one.
        let may_be_attached = KINDS.map(|kind| self.lens_key(kind)).iter().any(|key| {
            let may_be_it = |named: &str| named == name || !lenses.contains_key(named);
            key.is_broken() || key.text().is_some_and(may_be_it)
        });
        if kind == TargetKind::BrowserTab && !may_have_browser {
            let message = format!(
                "the lens {} pins a tab, but the agent has no browser",
                code(name)
            );
            let help = "add a `web_page` source and `[tools.browser]`, or use `kind = \"window\"`";
            let finding = codes::LENS_WITHOUT_TOOLS.at(table.path("target.kind").value(), message);
            self.add(finding.help(help));
        } else if !may_be_attached && tools.lenses.is_none() && lenses.len() <= MAX_LENSES {
            let message = format!("the lens {} guards nothing", code(name));
            let help = format!(
                "add `lens = \"{}\"` to `[tools.{}]`",
                clip(name),
                family(kind)
            );
            self.add(codes::NO_EFFECT.at(table.value(), message).help(help));
        }
    }

    fn attachment(&mut self, kind: TargetKind) {
        let (place, family) = (self.lens_key(kind), family(kind));
        let Some(name) = place.text() else { return };
        let (lenses, tables) = (&self.definition.lenses, self.root.get("lenses"));
        let fitting = lenses
            .iter()
            .filter(|(_, lens)| lens.target.kind == kind)
            .map(|(name, _)| name.as_str());
        let declare = |name: &str| {
            format!(
                "declare it:\n[lenses.{}]\n\
                    target = {{ kind = \"{}\", match = {{ title_includes = \"...\" }} }}",
                clip(name),
                noun(kind)
            )
        };
        self.add(match lenses.get(name) {
            Some(lens) if lens.target.kind == kind => return,
            Some(lens) => {
                let message = format!(
                    "`[tools.{family}]` needs a `{}` lens, but {} pins a `{}`",
                    noun(kind),
                    code(name),
                    noun(lens.target.kind)
                );
                let finding = codes::LENS_KIND
                    .at(place.value(), message)
                    .and(&tables.get(name).path("target.kind"), "declared here");
                finding.help(suggest(
                    "",
                    fitting,
                    &format!("give it `kind = \"{}\"`", noun(kind)),
                ))
            }
            None => {
                let finding = codes::UNDECLARED_LENS.at(
                    place.value(),
                    format!("the lens {} is not declared", code(name)),
                );
                finding
                    .given(&tables)
                    .help(suggest(name, fitting, &declare(name)))
            }
        });
    }

    fn lens_match(&mut self, table: Place<'_>, lens: &LensConfig) {
        let (title, url) = (table.get("title_includes"), table.get("url_includes"));
        let finding = match lens.target.kind {
            TargetKind::Window if url.is_given() => codes::LENS_MATCH
                .at(url.key(), "a window has no URL to match")
                .help("match a window with `title_includes` alone"),
            TargetKind::Window if !title.is_given() => codes::LENS_MATCH
                .at(table.value(), "this lens does not say which window it pins")
                .help("add `title_includes = \"...\"`"),
            TargetKind::BrowserTab if !title.is_given() && !url.is_given() => codes::LENS_MATCH
                .at(table.value(), "this lens does not say which tab it pins")
                .help("add `url_includes = \"...\"` or `title_includes = \"...\"`"),
            _ => return,
        };
        self.add(finding);
    }

    /// Checks that each fluent and guard suits the target.
    fn lens_contents(&mut self, table: Place<'_>, lens: &LensConfig) {
        let (kind, target) = (lens.target.kind, table.path("target.kind"));
        let wrong_kind = |place: Place<'_>, name: &str, fitting: String| {
            let message = format!("`{name}` does not apply to a `{}`", noun(kind));
            let finding = codes::LENS_KIND.at(place.value(), message);
            let help = format!("remove it; this lens can have {fitting}");
            finding.and(&target, "the target").help(help)
        };
        let maintained = lens.maintain.as_deref().unwrap_or_default();
        for (place, fluent) in table.get("maintain").items(maintained) {
            if !fluent.suits(kind) {
                let fitting = either(Fluent::names_for(kind));
                self.add(wrong_kind(place, fluent.name(), fitting));
            } else if *fluent == Fluent::FocusedElement && lens.salience != Salience::Critical {
                let message = "`target.focusedElement` is read only by a critical lens";
                let finding = codes::FOCUS_NEEDS_CRITICAL
                    .at(place.value(), message)
                    .and(&table.get("salience"), "not critical");
                self.add(finding.help("set `salience = \"critical\"`"));
            }
        }
        let guards = lens.guards.as_deref().unwrap_or_default();
        for (place, guard) in table.get("guards").items(guards) {
            if !guard.suits(kind) {
                let fitting = either(Guard::names_for(kind));
                self.add(wrong_kind(place, guard.name(), fitting));
            }
        }
        if kind == TargetKind::BrowserTab && lens.salience == Salience::Critical {
            let reason = "only a window has a focused element to read";
            self.no_effect(table, "salience", target, reason);
        }
    }

    /// Reports, once, the guards that read a fluent which `maintain` leaves out.
    fn starved_guards(&mut self, table: Place<'_>, lens: &LensConfig) {
        let (kind, maintain) = (lens.target.kind, table.get("maintain"));
        let Some(kept) = &lens.maintain else { return };
        if maintain.has_broken_entry() || kept.iter().any(|fluent| !fluent.suits(kind)) {
            return;
        }
        let lacks =
            |guard: &Guard, fluent| guard.needs(kind).contains(fluent) && !kept.contains(fluent);
        let guards = lens.guards.as_deref().unwrap_or(Guard::ALL);
        let mut listed = table.get("guards").items(guards);
        let is_starved = |guard| Fluent::ALL.iter().any(|fluent| lacks(guard, fluent));
        let Some((place, first)) = listed.find(|(_, guard)| is_starved(*guard)) else {
            return;
        };
        let lacking: Vec<String> = Fluent::ALL
            .iter()
            .filter(|fluent| guards.iter().any(|guard| lacks(guard, *fluent)))
            .map(|fluent| format!("\"{}\"", fluent.name()))
            .collect();
        let message = format!(
            "the guard `{}` reads fluents that are not maintained",
            first.name()
        );
        let help = format!(
            "add {} to `maintain`, or list fewer `guards`",
            lacking.join(", ")
        );
        let finding = codes::GUARD_WITHOUT_FLUENT.at(maintain.value(), message);
        self.add(finding.and(&place, "needs them").help(help));
    }
}
