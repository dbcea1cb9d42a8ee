//! `[tools.*]`: what each family is wired to.

use super::Context;
use super::addresses::WEB;
use crate::check::tree::Place;
use crate::check::words::{clip, code, suggest};
use crate::{
    BrowserToolsConfig, DesktopToolsConfig, McpConfig, Sandbox, ShellConfig, SourceConfig, codes,
};

/// About 5,000 tokens, paid again in every later request.
const LARGE_OUTPUT_CHARS: usize = 20_000;

/// The sources that a family of tools can work through.
struct Wanted {
    accepts: fn(&SourceConfig) -> bool,
    tools: &'static str,
    what: &'static str,
    kind: &'static str,
}

const PAGE: Wanted = Wanted {
    accepts: SourceConfig::is_web_page,
    tools: "browser",
    what: "a `web_page`",
    kind: "web_page",
};
const DESKTOP: Wanted = Wanted {
    accepts: SourceConfig::is_desktop,
    tools: "desktop",
    what: "a desktop source",
    kind: "desktop_ax_tree",
};

impl Wanted {
    fn declaration(&self, name: &str) -> String {
        format!("[perception.{}]\nkind = \"{}\"", clip(name), self.kind)
    }
}

impl<'a> Context<'a> {
    pub(super) fn tools(&mut self) {
        let (tools, tables) = (&self.definition.tools, self.root.get("tools"));
        if let Some(browser) = &tools.browser {
            self.browser(tables.get("browser"), browser);
        }
        if let Some(desktop) = &tools.desktop {
            self.desktop(tables.get("desktop"), desktop);
        }
        if let Some(shell) = &tools.shell {
            self.shell(tables.get("shell"), shell);
        }
        for (name, server) in &tools.mcp {
            self.mcp(tables.get("mcp").get(name), name, server);
        }
    }

    fn candidates(&self, wanted: &Wanted) -> Vec<&'a str> {
        let sources = self
            .definition
            .perception
            .iter()
            .filter(|(_, source)| (wanted.accepts)(source));
        sources.map(|(name, _)| name.as_str()).collect()
    }

    fn browser(&mut self, table: Place<'_>, browser: &BrowserToolsConfig) {
        if table.get("web_page").is_given() {
            return self.wired_source(table.get("web_page"), &browser.web_page, &PAGE);
        }
        let finding = codes::BROWSER_WITHOUT_PAGE
            .at(
                table.value(),
                "`[tools.browser]` does not say which page it acts on",
            )
            .label("needs `web_page`");
        self.add(match self.candidates(&PAGE).first() {
            Some(page) => finding
                .and(
                    &self.root.get("perception").get(page),
                    "this page is perceived",
                )
                .help(format!(
                    "add `web_page = \"{}\"` to `[tools.browser]`",
                    clip(page)
                )),
            None => finding.help(format!(
                "add `web_page = \"page\"` to `[tools.browser]`, and declare that page:\n{}",
                PAGE.declaration("page")
            )),
        });
    }

    fn desktop(&mut self, table: Place<'_>, desktop: &DesktopToolsConfig) {
        for (place, name) in table.get("sources").items(&desktop.sources) {
            self.wired_source(place, name, &DESKTOP);
        }
        if !table.get("sources").is_given()
            && self.candidates(&DESKTOP).is_empty()
            && !self.root.get("perception").has_broken_entry()
        {
            let finding = codes::DESKTOP_WITHOUT_SOURCE.at(
                table.value(),
                "`[tools.desktop]` has nothing to see through",
            );
            self.add(finding.help(format!(
                "declare a `desktop_ax_tree` or `desktop_screen` source:\n{}",
                DESKTOP.declaration("app")
            )));
        }
    }

    fn wired_source(&mut self, place: Place<'_>, name: &str, wanted: &Wanted) {
        let tables = self.root.get("perception");
        let finding = match self.definition.perception.get(name) {
            Some(source) if (wanted.accepts)(source) => return,
            _ if self.report.is_full() => return,
            Some(source) => {
                let message = format!(
                    "`[tools.{}]` needs {}, but {} is a `{}`",
                    wanted.tools,
                    wanted.what,
                    code(name),
                    source.kind()
                );
                let help = suggest(
                    "",
                    self.candidates(wanted),
                    &format!(
                        "declare one and name it here:\n{}",
                        wanted.declaration("NAME")
                    ),
                );
                codes::WRONG_SOURCE_KIND
                    .at(place.value(), message)
                    .and(&tables.get(name).get("kind"), "declared here")
                    .help(help)
            }
            // A nameless `[perception]` was reported, and may be the source that is meant.
            None if tables.is_broken() || tables.get("kind").is_broken() => return,
            None => {
                let message = format!(
                    "`[tools.{}]` names the source {}, which is not declared",
                    wanted.tools,
                    code(name)
                );
                let help = suggest(
                    name,
                    self.candidates(wanted),
                    &format!("declare it:\n{}", wanted.declaration(name)),
                );
                codes::UNDECLARED_SOURCE
                    .at(place.value(), message)
                    .label(format!("no `[perception.{}]`", clip(name)))
                    .help(help)
            }
        };
        self.add(finding);
    }

    fn shell(&mut self, table: Place<'_>, shell: &ShellConfig) {
        self.environment(table, &shell.env);
        if shell.sandbox == Sandbox::None {
            let confinements = ["readable", "writable"]
                .into_iter()
                .chain((!shell.network).then_some("network"));
            for key in confinements {
                self.no_effect(
                    table,
                    key,
                    table.get("sandbox"),
                    "without a sandbox, commands can reach everything",
                );
            }
        }
        if shell.max_output_chars > LARGE_OUTPUT_CHARS {
            let message = format!(
                "one command may add about {} tokens to every later request",
                shell.max_output_chars / 4
            );
            let finding = codes::LARGE_OUTPUT.at(table.get("max_output_chars").value(), message);
            self.add(finding.help(format!(
                "keep `max_output_chars` at or below {LARGE_OUTPUT_CHARS}; \
                    the model can use grep, head and tail"
            )));
        }
    }

    fn mcp(&mut self, table: Place<'_>, name: &str, server: &McpConfig) {
        self.environment(table, &server.env);
        let (address, token) = (table.get("url"), table.get("bearer_token_env"));
        self.variable_name(token);
        if let (Some(url), Some(variable)) = (
            server
                .url
                .as_ref()
                .and_then(|url| self.url(address, url, WEB)),
            &server.bearer_token_env,
        ) {
            self.key_in_transit(&url, address, variable, token);
        }
        match (table.get("command").is_given(), address.is_given()) {
            (true, true) => self.exclusive(table, "url", "command"),
            (true, false) => self.exclusive(table, "bearer_token_env", "command"),
            (false, true) => {
                for key in ["args", "env", "pass_env", "cwd"] {
                    self.exclusive(table, key, "url");
                }
            }
            (false, false) => {
                let finding = codes::MISSING_KEY.at(
                    table.value(),
                    format!(
                        "the MCP server {} has neither `command` nor `url`",
                        code(name)
                    ),
                );
                self.add(finding.help(
                    "add `command = \"...\"` to start it, \
                    or `url = \"https://...\"` to connect to it",
                ));
            }
        }
    }
}
