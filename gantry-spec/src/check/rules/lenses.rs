//! `[lenses.*]`, and the tools that they are attached to.

use super::Context;
use crate::check::tree::Place;
use crate::check::words::{clip, code, either, suggest};
use crate::{Fluent, Guard, LensConfig, MAX_LENSES, Salience, SourceConfig, TargetKind, codes};

fn noun(kind: TargetKind) -> &'static str {
    match kind {
        TargetKind::Window => "window",
        TargetKind::BrowserTab => "browser_tab",
    }
}

impl Context<'_> {
    pub(super) fn lenses(&mut self) {
        let Self {
            definition, root, ..
        } = *self;
        let tools = &definition.tools;
        let attachments = [
            (
                "browser",
                tools
                    .browser
                    .as_ref()
                    .and_then(|browser| browser.lens.as_deref()),
                TargetKind::BrowserTab,
            ),
            (
                "desktop",
                tools
                    .desktop
                    .as_ref()
                    .and_then(|desktop| desktop.lens.as_deref()),
                TargetKind::Window,
            ),
        ];
        let mut is_attachment_in_doubt = false;
        for (family, name, kind) in attachments {
            let place = root.get("tools").get(family).get("lens");
            is_attachment_in_doubt |=
                place.is_broken() || name.is_some_and(|name| !definition.lenses.contains_key(name));
            if let Some(name) = name {
                self.attachment(place, family, name, kind);
            }
        }
        let has_page = definition
            .perception
            .values()
            .any(|source| matches!(source, SourceConfig::WebPage(_)))
            || root.get("perception").has_broken_entry();
        for (index, (name, lens)) in definition.lenses.iter().enumerate() {
            let table = root.get("lenses").get(name);
            if index == MAX_LENSES {
                let message = format!(
                    "there are {} lenses, and at most {MAX_LENSES} can live at once",
                    definition.lenses.len()
                );
                self.add(
                    codes::TOO_MANY_LENSES
                        .at(table.value(), message)
                        .label("one too many")
                        .help("remove the lenses that you can do without"),
                );
            }
            if table.path("target.kind").is_broken() {
                continue;
            }
            self.lens_match(table.path("target.match"), lens);
            self.lens_contents(table, lens);
            let is_attached = attachments
                .iter()
                .any(|(_, attached, _)| *attached == Some(name.as_str()));
            if lens.target.kind == TargetKind::BrowserTab && !has_page && tools.browser.is_none() {
                let finding = codes::LENS_WITHOUT_TOOLS.at(
                    table.path("target.kind").value(),
                    format!(
                        "the lens {} pins a tab, but the agent has no browser",
                        code(name)
                    ),
                );
                self.add(finding.help(
                    "add a `web_page` source and `[tools.browser]`, or use `kind = \"window\"`",
                ));
            } else if !is_attached
                && !is_attachment_in_doubt
                && tools.lenses.is_none()
                && definition.lenses.len() <= MAX_LENSES
            {
                let family = if lens.target.kind == TargetKind::Window {
                    "desktop"
                } else {
                    "browser"
                };
                let finding = codes::NO_EFFECT.at(
                    table.value(),
                    format!("the lens {} guards nothing", code(name)),
                );
                self.add(finding.help(format!(
                    "add `lens = \"{}\"` to `[tools.{family}]`",
                    clip(name)
                )));
            }
        }
        if tools.lenses.is_some() && tools.browser.is_none() && tools.desktop.is_none() {
            let finding = codes::LENS_WITHOUT_TOOLS.at(
                root.path("tools.lenses").value(),
                "`[tools.lenses]` has no actions to guard",
            );
            let finding = finding
                .given(&root.path("tools.browser"))
                .given(&root.path("tools.desktop"));
            self.add(
                finding.help("add `[tools.browser]` or `[tools.desktop]`, or remove this table"),
            );
        }
    }

    fn attachment(&mut self, place: Place<'_>, family: &str, name: &str, kind: TargetKind) {
        let (lenses, tables) = (&self.definition.lenses, self.root.get("lenses"));
        let fitting = lenses
            .iter()
            .filter(|(_, lens)| lens.target.kind == kind)
            .map(|(name, _)| name.as_str());
        let declare = |name: &str| {
            format!(
                "declare it:\n[lenses.{}]\ntarget = {{ kind = \"{}\", match = {{ title_includes = \"...\" }} }}",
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

    fn lens_contents(&mut self, table: Place<'_>, lens: &LensConfig) {
        let kind = lens.target.kind;
        let (maintain, guards) = (table.get("maintain"), table.get("guards"));
        let wrong_kind = |place: Place<'_>, name: &str, fitting: String| {
            let finding = codes::LENS_KIND.at(
                place.value(),
                format!("`{name}` does not apply to a `{}`", noun(kind)),
            );
            finding
                .and(&table.path("target.kind"), "the target")
                .help(format!("remove it; this lens can have {fitting}"))
        };
        for (place, fluent) in maintain.items(lens.maintain.as_deref().unwrap_or_default()) {
            if !fluent.suits(kind) {
                self.add(wrong_kind(
                    place,
                    fluent.name(),
                    either(
                        Fluent::ALL
                            .iter()
                            .filter(|f| f.suits(kind))
                            .map(|f| f.name()),
                    ),
                ));
            } else if *fluent == Fluent::FocusedElement && lens.salience != Salience::Critical {
                let finding = codes::FOCUS_NEEDS_CRITICAL.at(
                    place.value(),
                    "`target.focusedElement` is read only by a critical lens",
                );
                self.add(
                    finding
                        .and(&table.get("salience"), "not critical")
                        .help("set `salience = \"critical\"`"),
                );
            }
        }
        for (place, guard) in guards.items(lens.guards.as_deref().unwrap_or(Guard::ALL)) {
            if !guard.suits(kind) && place.is_given() {
                self.add(wrong_kind(
                    place,
                    guard.name(),
                    either(
                        Guard::ALL
                            .iter()
                            .filter(|g| g.suits(kind))
                            .map(|g| g.name()),
                    ),
                ));
            }
        }
        if let Some(kept) = lens.maintain.as_ref().filter(|kept| {
            kept.iter().all(|fluent| fluent.suits(kind)) && !maintain.has_broken_entry()
        }) {
            let starved = guards
                .items(lens.guards.as_deref().unwrap_or(Guard::ALL))
                .filter(|(_, guard)| {
                    guard
                        .needs(kind)
                        .iter()
                        .any(|needed| !kept.contains(needed))
                });
            let starved: Vec<_> = starved.collect();
            if let Some((place, guard)) = starved.first() {
                let is_lacking = |fluent: &&Fluent| {
                    !kept.contains(fluent)
                        && starved
                            .iter()
                            .any(|(_, guard)| guard.needs(kind).contains(fluent))
                };
                let lacking: Vec<String> = Fluent::ALL
                    .iter()
                    .filter(is_lacking)
                    .map(|fluent| format!("\"{}\"", fluent.name()))
                    .collect();
                let finding = codes::GUARD_WITHOUT_FLUENT.at(
                    maintain.value(),
                    format!(
                        "the guard `{}` reads fluents that are not maintained",
                        guard.name()
                    ),
                );
                self.add(finding.and(place, "needs them").help(format!(
                    "add {} to `maintain`, or list fewer `guards`",
                    lacking.join(", ")
                )));
            }
        }
        if kind == TargetKind::BrowserTab && lens.salience == Salience::Critical {
            self.no_effect(
                table,
                "salience",
                table.path("target.kind"),
                "only a window has a focused element to read",
            );
        }
    }
}
