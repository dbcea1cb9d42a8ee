//! The names of an agent's tools, and references to them.

use indexmap::IndexMap;

use super::Context;
use super::names::{MAX_TOOL_NAME, is_plain, legal};
use crate::catalog::{self, Family, Tool};
use crate::check::report::Finding;
use crate::check::tree::Place;
use crate::check::words::{clip, closest, code, either, same_words, typo_of};
use crate::codes::{self, Code};
use crate::{RustItem, RustTool};

/// Where a tool comes from.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Builtin(Tool),
    /// An entry of an MCP server's `allow`.
    Mcp(Place<'a>),
    Agent(Place<'a>),
    Rust(usize, &'a RustTool),
}

pub type ToolNames<'a> = IndexMap<String, Origin<'a>>;

impl<'a> Context<'a> {
    /// Every tool whose name is known before the agent runs. Reports illegal and repeated names.
    pub(super) fn tool_names(&mut self) -> ToolNames<'a> {
        let mut names: ToolNames<'a> = catalog::builtin_tools(self.definition)
            .into_iter()
            .map(|tool| (tool.name.to_owned(), Origin::Builtin(tool)))
            .collect();
        for (name, origin) in self.own_tools() {
            if !is_plain(&name) || name.len() > MAX_TOOL_NAME {
                let message = format!("{} cannot be the name of a tool", code(&name));
                let help = format!(
                    "use at most {MAX_TOOL_NAME} ASCII letters, digits, `_` and `-`, as in `{}`",
                    legal(&name)
                );
                self.add(self.blame(origin, &codes::ILLEGAL_NAME, message).help(help));
            }
            let first = names.get(&name).copied();
            if first.is_some() || Family::of(&name).is_some() {
                self.add(self.duplicate(&name, first, origin));
            }
            names.entry(name).or_insert(origin);
        }
        names
    }

    /// The tools that are not built in: those of MCP servers, other agents and Rust code.
    fn own_tools(&mut self) -> Vec<(String, Origin<'a>)> {
        let (configs, tables) = (&self.definition.tools, self.root.get("tools"));
        let mut tools = Vec::new();
        for (name, server) in &configs.mcp {
            let (table, prefix) = (tables.get("mcp").get(name), &server.prefix);
            if !prefix.is_empty() && !is_plain(prefix) {
                let message = format!("{} cannot start the name of a tool", code(prefix));
                let help = format!(
                    "use letters, digits, `_` and `-`, as in `{}`",
                    legal(prefix)
                );
                let finding = codes::ILLEGAL_NAME.at(table.get("prefix").value(), message);
                self.add(finding.help(help));
                continue;
            }
            let allowed = server.allow.as_deref().unwrap_or_default();
            for (place, tool) in table.get("allow").items(allowed) {
                tools.push((format!("{prefix}{tool}"), Origin::Mcp(place)));
            }
        }
        for name in configs.agents.keys() {
            tools.push((name.clone(), Origin::Agent(tables.get("agents").get(name))));
        }
        let in_rust = self.program.into_iter().flat_map(|program| &program.tools);
        for (index, tool) in in_rust.enumerate() {
            tools.push((tool.name.clone(), Origin::Rust(index, tool)));
        }
        tools
    }

    fn blame(&self, origin: Origin<'_>, kind: &'static Code, message: String) -> Finding {
        let whole = self.root.value();
        match origin {
            Origin::Mcp(place) | Origin::Agent(place) => kind.at(place.key(), message),
            Origin::Rust(index, _) => kind.at(whole, message).in_rust(RustItem::Tool(index)),
            Origin::Builtin(_) => kind.at(whole, message),
        }
    }

    /// With no `first`, the name is that of a built-in tool that is off.
    fn duplicate(&self, name: &str, first: Option<Origin<'_>>, second: Origin<'_>) -> Finding {
        let message = match first {
            Some(Origin::Builtin(_)) | None => {
                format!("{} is already the name of a built-in tool", code(name))
            }
            _ => format!("two tools are named {}", code(name)),
        };
        let mut finding = self.blame(second, &codes::DUPLICATE_TOOL, message);
        if let Some(Origin::Mcp(place) | Origin::Agent(place)) = first {
            finding = finding.and(&place, "the first one");
        }
        finding.help(match second {
            Origin::Mcp(_) => {
                "give this server's tools a `prefix = \"...\"`, or leave this one out of `allow`"
            }
            _ => "rename this one",
        })
    }

    /// The tool that `place` names. Reports a name that is wrong, or that cannot be verified.
    pub(super) fn tool(
        &mut self,
        place: Place<'_>,
        name: &str,
        tools: &ToolNames<'a>,
    ) -> Option<Origin<'a>> {
        let found = tools.get(name).copied();
        let is_known_in_full = !self.root.get("tools").has_broken_entry();
        if found.is_none() && !self.report.is_full() && is_known_in_full {
            self.add(self.unknown_tool(place, name, tools));
        }
        found
    }

    fn unknown_tool(&self, place: Place<'_>, name: &str, tools: &ToolNames<'_>) -> Finding {
        let message = format!("the agent has no tool {}", code(name));
        let error = codes::UNKNOWN_TOOL.at(place.value(), message);
        let mut servers = self.definition.tools.mcp.iter();
        let if_mcp = servers
            .find(|(_, server)| server.allow.is_none() && name.starts_with(&server.prefix))
            .map(|(server, _)| code(server))
            .map(|server| format!("if it is a tool of {server}, list it in that server's `allow`"));
        let unless_mcp = if_mcp
            .as_ref()
            .map_or(String::new(), |help| format!("\n{help}"));

        if let Some(family) = Family::of(name) {
            let table = self
                .root
                .get("tools")
                .get(family.table().unwrap_or_default());
            let error = table.children().iter().fold(error, Finding::given);
            let unless_mcp = if_mcp.map_or(
                "",
                |_| "\nif it is an MCP server's tool, give that server a `prefix`",
            );
            return error.help(how_to_turn_on(name, family, table) + unless_mcp);
        }
        if let Some(help) = near_miss(name, tools) {
            return error.help(help + &unless_mcp);
        }
        let if_rust = || {
            let help = format!(
                "`#[gantry_agent]` checks that there is a `#[tool]` named `{}`",
                clip(name)
            );
            self.program.is_none().then_some(help)
        };
        if let Some(help) = if_mcp.or_else(if_rust).filter(|_| is_plain(name)) {
            let message = format!("cannot verify that there is a tool {}", code(name));
            return codes::UNVERIFIED.at(place.value(), message).help(help);
        }
        let own = tools.keys().map(String::as_str);
        error.help(match closest(name, own.clone()) {
            Some(meant) => format!("did you mean {}?", code(meant)),
            None => format!("write a `#[tool]` of that name, or use {}", either(own)),
        })
    }
}

/// Help for a built-in tool that is off. `table` is its family's.
fn how_to_turn_on(name: &str, family: Family, table: Place<'_>) -> String {
    match name {
        catalog::core::WAIT => "add a source under `[perception]`, for it to watch".into(),
        _ if !table.is_given() => format!("add `[tools.{}]`", family.table().unwrap_or_default()),
        "browser_upload" => "set `files` in `[tools.browser]`".into(),
        "browser_evaluate" => "set `evaluate = true` in `[tools.browser]`".into(),
        _ if family == Family::Files => "remove `read_only` from `[tools.files]`".into(),
        _ => "remove this reference; the agent's settings leave that tool out".into(),
    }
}

/// Help for a name that is too close to a known one to pass as a tool that Rust or a server might
/// supply: a typo, a family's name, or a pattern.
fn near_miss(name: &str, tools: &ToolNames<'_>) -> Option<String> {
    let mut own = tools.keys().map(String::as_str);
    let builtin = Family::ALL.into_iter().flat_map(Family::all);
    let known = own.clone().chain(builtin.map(|tool| tool.name));
    if let Some(meant) = typo_of(name, known).or_else(|| own.find(|tool| same_words(name, tool))) {
        return Some(format!("did you mean {}?", code(meant)));
    }
    let stem = name.trim_end_matches(['*', '_', '.']).trim_end_matches('s');
    let is_meant = |table: &str| table.trim_end_matches('s') == stem;
    let mut families = Family::ALL.into_iter();
    let family = families.find(|family| family.table().is_some_and(is_meant))?;
    let members = either(family.all().iter().map(|tool| tool.name));
    Some(format!("name each tool: {members}"))
}
