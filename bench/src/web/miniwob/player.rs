//! All that a solver has: the text of Gantry's views, and its tools.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use gantry_tests::mcp::McpClient;
use gantry_view::{quote, ref_of, texts_of_line};
use regex::Regex;
use serde_json::{Value, json};

/// How long to look again for a line, as an icon's picture loads or a menu unfolds.
const PATIENCE: Duration = Duration::from_secs(2);
/// The scoreboard beside every task, from which a solver must learn nothing.
const SCOREBOARD: [&str; 4] = [
    "Last reward:",
    "Last 10 average:",
    "Time left:",
    "Episodes done:",
];

/// A line of a view.
#[derive(Clone, Debug)]
pub struct Line {
    /// Its ref, or nothing.
    pub id: String,
    /// What follows the ref: `button "Submit"`.
    pub said: String,
    /// The first quoted text, or nothing.
    pub name: String,
}

impl Line {
    fn parse(line: &str) -> Self {
        let id = ref_of(line).unwrap_or_default();
        let said = line.trim_start()[id.len()..].trim_start();
        Self {
            id: id.into(),
            said: said.into(),
            name: if said.contains('"') {
                texts_of_line(said).swap_remove(0)
            } else {
                String::new()
            },
        }
    }

    /// The value after `key=`.
    pub fn attribute(&self, key: &str) -> Option<String> {
        let (_, rest) = self.said.split_once(&format!(" {key}="))?;
        texts_of_line(rest).into_iter().next()
    }
}

/// The pattern of a line with one of these roles and exactly this name.
pub fn named(roles: &str, name: &str) -> String {
    format!("^(?:{roles}) {}", regex::escape(&quote(name)))
}

/// The groups of `pattern` in `text`. One that took no part is empty.
pub fn captured<const N: usize>(pattern: &str, text: &str) -> Result<[String; N]> {
    let groups = Regex::new(pattern)?
        .captures(text)
        .with_context(|| format!("no {pattern} in {text}"))?;
    Ok(std::array::from_fn(|i| {
        groups.get(i + 1).map_or("", |group| group.as_str()).into()
    }))
}

/// The whole numbers in `text`.
pub fn numbers(text: &str) -> Vec<i64> {
    let pieces = text.split(|c: char| !c.is_ascii_digit() && c != '-');
    pieces.filter_map(|piece| piece.parse().ok()).collect()
}

pub struct Player {
    client: McpClient,
    transcript: Vec<String>,
    /// The instruction, which is the first line of the first view.
    pub task: String,
}

impl Player {
    pub fn new(client: McpClient) -> Self {
        Self {
            client,
            transcript: Vec::new(),
            task: String::new(),
        }
    }

    pub(super) fn open(&mut self, url: &str) -> Result<()> {
        self.call("navigate", json!({ "url": url }))?;
        self.transcript.clear();
        self.task = self
            .view()?
            .first()
            .context("the view is empty")?
            .name
            .clone();
        Ok(())
    }

    /// Each call of this episode, with its result.
    pub(super) fn transcript(&self) -> &[String] {
        &self.transcript
    }

    /// Calls `browser_<tool>`. A refusal is an error.
    fn call(&mut self, tool: &str, arguments: Value) -> Result<String> {
        let reply = self
            .client
            .call(&format!("browser_{tool}"), arguments.clone());
        self.transcript
            .push(format!("{tool} {arguments}\n{}", reply.text));
        ensure!(
            !reply.is_error,
            "{}",
            reply.text.lines().next().unwrap_or_default()
        );
        let lines = reply
            .text
            .lines()
            .filter(|line| !SCOREBOARD.iter().any(|score| line.contains(score)));
        Ok(lines.collect::<Vec<_>>().join("\n"))
    }

    /// Calls a tool on a line's ref.
    pub fn act(&mut self, tool: &str, line: &Line, mut arguments: Value) -> Result<()> {
        arguments["ref"] = line.id.clone().into();
        self.call(tool, arguments).map(drop)
    }

    /// The groups of `pattern` in the instruction.
    pub fn asked<const N: usize>(&self, pattern: &str) -> Result<[String; N]> {
        captured(pattern, &self.task)
    }

    /// The text that the instruction puts in quotes.
    pub fn quoted(&self) -> Result<String> {
        self.asked(r#""(.*?)""#).map(|[text]| text)
    }

    /// The place that the instruction gives as "3rd" before `noun`, counted from 0.
    pub fn place(&self, noun: &str) -> Result<usize> {
        let [place] = self.asked(&format!(r"(\d+)(?:st|nd|rd|th) {noun}"))?;
        Ok(place.parse::<usize>()? - 1)
    }

    pub fn view(&mut self) -> Result<Vec<Line>> {
        let text = self.call("observe", json!({}))?;
        let lines = text
            .lines()
            .filter(|line| !line.starts_with('<') && !line.starts_with("page "));
        Ok(lines.map(Line::parse).collect())
    }

    /// The lines in view that match.
    pub fn all(&mut self, pattern: &str) -> Result<Vec<Line>> {
        let pattern = Regex::new(pattern)?;
        let mut lines = self.view()?;
        lines.retain(|line| pattern.is_match(&line.said));
        Ok(lines)
    }

    /// The matching line at `place`, from 0.
    pub fn nth(&mut self, pattern: &str, place: usize) -> Result<Line> {
        let start = Instant::now();
        loop {
            if let Some(line) = self.all(pattern)?.into_iter().nth(place) {
                return Ok(line);
            }
            ensure!(start.elapsed() < PATIENCE, "no line {pattern} showed");
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    pub fn first(&mut self, pattern: &str) -> Result<Line> {
        self.nth(pattern, 0)
    }

    /// The matching lines from here to the end of the view's scroller.
    pub fn all_scrolling(&mut self, pattern: &str) -> Result<Vec<Line>> {
        let mut found = vec![self.first(pattern)?];
        loop {
            for line in self.all(pattern)? {
                if found.iter().all(|known| known.id != line.id) {
                    found.push(line);
                }
            }
            match self.all(r"^scrollable .*below\)")?.first() {
                Some(scroller) => self.act("scroll", scroller, json!({}))?,
                None => return Ok(found),
            }
        }
    }

    /// The best match on the whole page.
    pub fn find(&mut self, name: &str) -> Result<Line> {
        let found = self.call("find", json!({ "name": name }))?;
        let line = found.lines().find(|line| ref_of(line).is_some());
        line.map(Line::parse)
            .with_context(|| format!("{name} was not found"))
    }

    /// The whole page's text, without the instruction.
    pub fn read(&mut self) -> Result<Vec<String>> {
        let text = self.call("read", json!({}))?;
        let lines = text.lines().filter_map(|line| line.strip_prefix("> "));
        Ok(lines.skip(1).map(Into::into).collect())
    }

    pub fn click_on(&mut self, line: &Line) -> Result<()> {
        self.act("click", line, json!({}))
    }

    /// Clicks the first line that matches.
    pub fn click(&mut self, pattern: &str) -> Result<()> {
        self.click_nth(pattern, 0)
    }

    pub fn click_nth(&mut self, pattern: &str, place: usize) -> Result<()> {
        let line = self.nth(pattern, place)?;
        self.click_on(&line)
    }

    pub fn push(&mut self, button: &str) -> Result<()> {
        self.click(&named("button", button))
    }

    pub fn submit(&mut self) -> Result<()> {
        self.push("Submit")
    }

    /// Types into the matching line at `place`.
    pub fn fill(&mut self, pattern: &str, place: usize, text: &str) -> Result<()> {
        let field = self.nth(pattern, place)?;
        self.act("type", &field, json!({ "text": text }))
    }

    /// Types into the last text field, and submits.
    pub fn answer(&mut self, text: &str) -> Result<()> {
        let field = self.all("^textbox")?.pop().context("there is no field")?;
        self.act("type", &field, json!({ "text": text }))?;
        self.submit()
    }

    pub fn press(&mut self, line: &Line, key: &str) -> Result<()> {
        self.act("press", line, json!({ "key": key }))
    }

    /// `to` is a ref or an offset.
    pub fn drag(&mut self, line: &Line, to: &str) -> Result<()> {
        self.act("drag", line, json!({ "to": to }))
    }
}
