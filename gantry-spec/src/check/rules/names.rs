//! The names that a definition declares, and references to tools.

use indexmap::IndexMap;

use super::Context;
use crate::catalog::{self, Family, Tool};
use crate::check::report::Finding;
use crate::check::tree::Place;
use crate::check::words::{clip, closest, code, either, same_words, typo_of};
use crate::{RustItem, RustTool, codes, template};

/// The most that every provider accepts.
const MAX_TOOL_NAME: usize = 64;

/// Where a tool comes from.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Builtin(Tool),
    /// An agent, or an entry of an MCP server's `allow`.
    Declared(Place<'a>),
    Rust(usize, &'a RustTool),
}

pub type ToolNames<'a> = IndexMap<String, Origin<'a>>;

fn is_plain(name: &str) -> bool {
    !name.is_empty()
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
}

/// The nearest name that is legal everywhere.
fn legal(name: &str) -> String {
    let name: String = name
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
        .take(MAX_TOOL_NAME - 2)
        .collect();
    if is_field_name(&name) {
        name
    } else {
        format!("x_{name}")
    }
}

/// Whether a name can be a placeholder and a Rust field, as a raw identifier if need be.
fn is_field_name(name: &str) -> bool {
    template::is_name(name) && !matches!(name, "_" | "self" | "Self" | "super" | "crate")
}

fn table_of(family: Family) -> &'static str {
    match family {
        Family::Browser => "browser",
        Family::Desktop => "desktop",
        Family::Lenses => "lenses",
        Family::Shell => "shell",
        Family::Files => "files",
        Family::Core => "",
    }
}

impl<'a> Context<'a> {
    pub(super) fn names(&mut self) {
        let definition = self.definition;
        self.keys_of(
            "inputs",
            definition.inputs.keys(),
            "an input",
            is_field_name,
        );
        self.keys_of(
            "secrets",
            definition.secrets.keys(),
            "a secret",
            template::is_name,
        );
        self.keys_of(
            "perception",
            definition.perception.keys(),
            "a source",
            is_plain,
        );
        self.keys_of("lenses", definition.lenses.keys(), "a lens", |name| {
            is_plain(name) && name.len() <= 80
        });
    }

    fn keys_of(
        &mut self,
        table: &str,
        names: impl Iterator<Item = &'a String>,
        what: &str,
        is_legal: fn(&str) -> bool,
    ) {
        for name in names.filter(|name| !is_legal(name)) {
            let finding = codes::ILLEGAL_NAME.at(
                self.root.get(table).get(name).key(),
                format!("{} cannot be the name of {what}", code(name)),
            );
            self.add(finding.help(format!(
                "use letters, digits and `_`, as in `{}`",
                legal(name)
            )));
        }
    }

    /// Every tool whose name is known before the agent runs. Reports illegal and repeated names.
    pub(super) fn tool_names(&mut self) -> ToolNames<'a> {
        let Self {
            definition,
            root,
            program,
            ..
        } = *self;
        let builtin = catalog::builtin_tools(definition)
            .into_iter()
            .map(|tool| (tool.name.to_owned(), Origin::Builtin(tool)));
        let mut names: ToolNames<'a> = builtin.collect();
        let mut declared = Vec::new();
        for (name, server) in &definition.tools.mcp {
            let table = root.path("tools.mcp").get(name);
            if !server.prefix.is_empty() && !is_plain(&server.prefix) {
                let finding = codes::ILLEGAL_NAME.at(
                    table.get("prefix").value(),
                    format!("{} cannot start the name of a tool", code(&server.prefix)),
                );
                self.add(finding.help(format!(
                    "use letters, digits, `_` and `-`, as in `{}`",
                    legal(&server.prefix)
                )));
                continue;
            }
            let allowed = table
                .get("allow")
                .items(server.allow.as_deref().unwrap_or_default());
            declared.extend(allowed.map(|(place, tool)| {
                (format!("{}{tool}", server.prefix), Origin::Declared(place))
            }));
        }
        let agents = definition.tools.agents.keys();
        declared.extend(agents.map(|name| {
            (
                name.clone(),
                Origin::Declared(root.path("tools.agents").get(name)),
            )
        }));
        let rust = program
            .iter()
            .flat_map(|program| &program.tools)
            .enumerate();
        declared.extend(rust.map(|(index, tool)| (tool.name.clone(), Origin::Rust(index, tool))));

        for (name, origin) in declared {
            let blame = |kind: &'static codes::Code, message: String| match origin {
                Origin::Declared(place) => kind.at(place.key(), message),
                Origin::Rust(index, _) => kind
                    .at(root.value(), message)
                    .in_rust(RustItem::Tool(index)),
                Origin::Builtin(_) => kind.at(root.value(), message),
            };
            if !is_plain(&name) || name.len() > MAX_TOOL_NAME {
                let finding = blame(
                    &codes::ILLEGAL_NAME,
                    format!("{} cannot be the name of a tool", code(&name)),
                );
                self.add(finding.help(format!(
                    "use at most {MAX_TOOL_NAME} ASCII letters, digits, `_` and `-`, as in `{}`",
                    legal(&name)
                )));
            }
            let Some(first) = names.get(&name) else {
                names.insert(name, origin);
                continue;
            };
            let finding = match first {
                Origin::Declared(place) => blame(
                    &codes::DUPLICATE_TOOL,
                    format!("two tools are named {}", code(&name)),
                )
                .and(place, "the first one"),
                Origin::Rust(..) => blame(
                    &codes::DUPLICATE_TOOL,
                    format!("two tools are named {}", code(&name)),
                ),
                Origin::Builtin(_) => blame(
                    &codes::DUPLICATE_TOOL,
                    format!("{} is already the name of a built-in tool", code(&name)),
                ),
            };
            self.add(finding.help(
                match origin {
 Origin::Declared(place) if place.text().is_some() => "give this server's tools a `prefix = \"...\"`, or leave this one out of `allow`",
 _ => "rename this one",
}
            ));
        }
        names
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
        let error = codes::UNKNOWN_TOOL.at(
            place.value(),
            format!("the agent has no tool {}", code(name)),
        );
        let servers = &self.definition.tools.mcp;
        let open_server = servers
            .iter()
            .find(|(_, server)| server.allow.is_none() && name.starts_with(&server.prefix));
        let unless_mcp = open_server.map_or(String::new(), |(server, _)| {
            format!(
                "\nif it is a tool of {}, list it in that server's `allow`",
                code(server)
            )
        });

        if let Some(family) = Family::of(name) {
            let table = self.root.get("tools").get(table_of(family));
            let help = match name {
                _ if !table.is_given() => format!("add `[tools.{}]`", table_of(family)),
                "browser_upload" => "set `files` in `[tools.browser]`".into(),
                "browser_evaluate" => "set `evaluate = true` in `[tools.browser]`".into(),
                _ if family == Family::Files => "remove `read_only` from `[tools.files]`".into(),
                _ => "remove this reference; the agent's settings leave that tool out".into(),
            };
            return table
                .children()
                .iter()
                .fold(error, Finding::given)
                .help(help + &unless_mcp);
        }
        let own = tools.keys().map(String::as_str);
        let builtin = Family::ALL
            .into_iter()
            .flat_map(Family::all)
            .map(|tool| tool.name);
        let near_miss = typo_of(name, own.clone().chain(builtin))
            .or_else(|| own.clone().find(|tool| same_words(name, tool)));
        if let Some(meant) = near_miss {
            return error.help(format!("did you mean {}?{unless_mcp}", code(meant)));
        }
        // A family's name, or a pattern, would otherwise pass as a tool that Rust might supply.
        let stem = name.trim_end_matches(['*', '_', '.']);
        let family = Family::ALL.into_iter().find(|family| {
            !stem.is_empty()
                && table_of(*family).trim_end_matches('s') == stem.trim_end_matches('s')
        });
        if let Some(family) = family {
            return error.help(format!(
                "name each tool: {}{unless_mcp}",
                either(family.all().iter().map(|tool| tool.name))
            ));
        }
        let unverified = codes::UNVERIFIED.at(
            place.value(),
            format!("cannot verify that there is a tool {}", code(name)),
        );
        match (open_server, closest(name, own.clone())) {
            (Some((server, _)), _) if is_plain(name) => unverified.help(format!(
                "if it is a tool of {}, list it in that server's `allow`",
                code(server)
            )),
            _ if self.program.is_none() && is_plain(name) => unverified.help(format!(
                "`#[gantry_agent]` checks that there is a `#[tool]` named `{}`",
                clip(name)
            )),
            (_, Some(meant)) => error.help(format!("did you mean {}?", code(meant))),
            _ => error.help(format!(
                "write a `#[tool]` of that name, or use {}",
                either(own)
            )),
        }
    }
}
