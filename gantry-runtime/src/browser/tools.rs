//! `[tools.browser]`: from a call's arguments to the driver and back.

use std::time::Duration;

use async_trait::async_trait;
use gantry_browser::{Click, Destination, Direction, Error, Page, Point, Query, Ref, Spot, Typing};
use gantry_spec::catalog::Family;
use gantry_spec::flow::Target;
use gantry_spec::{BrowserToolsConfig, PerceptionMode};
use serde::Deserialize;
use serde_json::Value;

use super::WebPage;
use super::lens::TabGuard;
use crate::{
    BoxError, Content, Environment, StartError, ToolContext, ToolError, ToolOutput, ToolSpec,
    Toolset, parse_arguments,
};

const READ_PAGE_CHARS: usize = 12_000;
const WAIT_SECONDS: u64 = 10;
const MOST_WAIT_SECONDS: u64 = 120;

/// The tools that act on a [`WebPage`].
pub struct BrowserTools {
    page: WebPage,
    tools: Vec<ToolSpec>,
    guard: TabGuard,
    /// One call at a time: there is one pointer and one focus.
    turn: tokio::sync::Mutex<()>,
}

/// The arguments of all the tools. The catalog says which each one takes.
#[derive(Deserialize)]
struct Arguments {
    #[serde(rename = "ref")]
    target: Option<String>,
    to: Option<String>,
    x: Option<f64>,
    y: Option<f64>,
    kind: Option<Click>,
    url: Option<String>,
    name: Option<String>,
    within: Option<String>,
    page: Option<usize>,
    text: Option<String>,
    option: Option<String>,
    key: Option<String>,
    direction: Option<Direction>,
    until: Option<String>,
    paths: Option<Vec<String>>,
    accept: Option<bool>,
    title: Option<String>,
    close: Option<bool>,
    seconds: Option<u64>,
    script: Option<String>,
}

fn given<T>(value: Option<T>, name: &str) -> Result<T, Error> {
    value.ok_or_else(|| Error::Failed(format!("bad arguments: `{name}` is missing")))
}

/// Models fill optional arguments with empty text.
fn unless_blank(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.trim().is_empty())
}

/// A ref, or a point written `x,y`.
fn spot(text: &str) -> Result<Spot, Error> {
    let number = |text: &str| {
        text.trim()
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite())
    };
    let point = text.split_once(',').and_then(|(x, y)| {
        Some(Point {
            x: number(x)?,
            y: number(y)?,
        })
    });
    point.map_or_else(
        || text.parse().map(Spot::Element),
        |point| Ok(Spot::Pictured(point)),
    )
}

/// A [`spot`], or an offset, which is a point with a sign: `+40,0`.
fn destination(text: &str) -> Result<Destination, Error> {
    let is_signed = text
        .split(',')
        .any(|part| part.trim().starts_with(['+', '-']));
    Ok(match spot(text)? {
        Spot::Pictured(by) if is_signed => Destination::Offset(by),
        spot => Destination::Spot(spot),
    })
}

impl Arguments {
    fn optional_ref(&self) -> Result<Option<Ref>, Error> {
        unless_blank(&self.target).map(str::parse).transpose()
    }

    fn required_ref(&self) -> Result<Ref, Error> {
        given(self.optional_ref()?, "ref")
    }

    fn spot(&self) -> Result<Spot, Error> {
        match (unless_blank(&self.target), self.x, self.y) {
            (None, Some(x), Some(y)) => Ok(Spot::Pictured(Point { x, y })),
            (Some(_), Some(x), Some(y)) if x != 0.0 || y != 0.0 => Err(Error::Failed(
                "bad arguments: give `ref`, or `x` and `y`, not both".into(),
            )),
            (target, ..) => spot(given(target, "ref")?),
        }
    }
}

impl BrowserTools {
    /// The tools for `page`, which is the source that `config` names.
    pub fn new(
        page: WebPage,
        config: &BrowserToolsConfig,
        env: &Environment,
    ) -> Result<Self, StartError> {
        Ok(Self {
            page,
            tools: env.tools(Family::Browser),
            guard: TabGuard::new(config, env),
            turn: tokio::sync::Mutex::new(()),
        })
    }

    fn read_arguments(&self, name: &str, arguments: Value) -> Result<Arguments, ToolError> {
        let tool = self.tools.iter().find(|tool| tool.name == name);
        tool.ok_or_else(|| ToolError::unknown(name))?
            .check_names(&arguments)?;
        parse_arguments(arguments)
    }

    async fn run(
        &self,
        name: &str,
        args: Arguments,
        context: &ToolContext<'_>,
    ) -> Result<ToolOutput, Error> {
        let leaves =
            name == "browser_navigate" && !args.url.as_deref().is_none_or(Page::is_relative);
        let page = self.page.started(!leaves).await?;
        let mut output = match name {
            "browser_observe" => ToolOutput::whole_view_of([self.page.name()]),
            "browser_screenshot" => self.screenshot(&page, args.optional_ref()?).await?,
            _ => ToolOutput::text(
                self.page
                    .hide_echoes(self.act(&page, name, args, context).await?),
            ),
        };
        let notes = page.take_notes();
        if !notes.is_empty() {
            let notes = self.page.hide_echoes(notes.join(" "));
            match output.content.first_mut() {
                Some(Content::Text(text)) => *text = format!("{text}\n{notes}"),
                _ => output.content.insert(0, Content::Text(notes)),
            }
        }
        Ok(output)
    }

    async fn act(
        &self,
        page: &Page,
        name: &str,
        args: Arguments,
        context: &ToolContext<'_>,
    ) -> Result<String, Error> {
        match name {
            "browser_navigate" => page.navigate(&given(args.url, "url")?).await,
            "browser_find" => {
                let name = Some(given(unless_blank(&args.name), "name")?.to_owned());
                page.find(&Query {
                    role: None,
                    name,
                    within: unless_blank(&args.within).map(Into::into),
                })
                .await
            }
            "browser_read" => {
                let mut text = self
                    .page
                    .hide_echoes(page.read(args.optional_ref()?).await?);
                context.secrets.redactor().scrub(&mut text);
                one_page(&text, args.page.unwrap_or(1).max(1))
            }
            "browser_click" => {
                page.click(args.spot()?, args.kind.unwrap_or_default())
                    .await
            }
            "browser_hover" => page.hover(args.spot()?).await,
            "browser_type" => {
                self.type_text(
                    page,
                    args.required_ref()?,
                    &given(args.text, "text")?,
                    context,
                )
                .await
            }
            "browser_select" => {
                page.select(args.required_ref()?, &given(args.option, "option")?)
                    .await
            }
            "browser_press" => {
                page.press(given(args.key.as_deref(), "key")?, args.optional_ref()?)
                    .await
            }
            "browser_scroll" => match unless_blank(&args.until) {
                Some(text) => {
                    page.scroll_until(args.optional_ref()?, text, args.direction)
                        .await
                }
                None => {
                    page.scroll(args.optional_ref()?, args.direction.unwrap_or_default())
                        .await
                }
            },
            "browser_drag" => {
                page.drag(args.spot()?, destination(&given(args.to, "to")?)?)
                    .await
            }
            "browser_highlight" => {
                let text = given(unless_blank(&args.text), "text")?;
                page.highlight(text, args.optional_ref()?).await
            }
            "browser_upload" => {
                page.upload(args.required_ref()?, &given(args.paths, "paths")?)
                    .await
            }
            "browser_dialog" => {
                page.answer_dialog(given(args.accept, "accept")?, args.text.as_deref())
                    .await
            }
            "browser_tab" => match (unless_blank(&args.title), args.close) {
                (title, Some(true)) => page.close_tab(title).await,
                (Some(title), _) => page.switch_tab(title).await,
                (None, _) => page.list_tabs().await,
            },
            "browser_wait" => {
                let seconds = args.seconds.unwrap_or(WAIT_SECONDS).min(MOST_WAIT_SECONDS);
                page.wait_for(&given(args.text, "text")?, Duration::from_secs(seconds))
                    .await
            }
            "browser_evaluate" => page.evaluate(&given(args.script, "script")?).await,
            _ => Err(Error::Failed(format!("there is no tool {name}"))),
        }
    }

    async fn type_text(
        &self,
        page: &Page,
        target: Ref,
        text: &str,
        context: &ToolContext<'_>,
    ) -> Result<String, Error> {
        let origin = page.origin_of(target).await?;
        let refused = |error: ToolError| Error::Failed(error.to_string());
        for secret in context.secrets.uses(text, Some(&origin)).map_err(refused)? {
            self.page.expect_echoes(secret.name, secret.value);
        }
        let filled = context.secrets.fill(text, Some(&origin)).map_err(refused)?;
        page.type_text(
            target,
            Typing {
                text: filled.as_deref().unwrap_or(text),
                shown_as: filled.as_ref().map(|_| text),
            },
        )
        .await
    }

    async fn screenshot(&self, page: &Page, element: Option<Ref>) -> Result<ToolOutput, Error> {
        if self.page.mode() == PerceptionMode::Axtree {
            return Err(Error::Failed(
                "This agent is sent no images. Use browser_read.".into(),
            ));
        }
        if let Some(element) = element {
            page.reveal(element).await?;
        }
        let image = self
            .page
            .picture(page, &page.observe(true).await?, element)
            .await?;
        Ok(ToolOutput::default().with_image(image))
    }
}

/// One page of `text`, cut between lines, with each line marked as the page's words and not ours.
fn one_page(text: &str, wanted: usize) -> Result<String, Error> {
    let mut pages = vec![String::new()];
    let lines = text.split([
        '\n', '\r', '\u{b}', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}',
    ]);
    for mut line in lines {
        loop {
            let (piece, rest) = line.split_at(line.floor_char_boundary(READ_PAGE_CHARS));
            match pages.last_mut() {
                Some(page) if page.is_empty() || page.len() + piece.len() <= READ_PAGE_CHARS => {
                    *page += &format!("> {piece}\n")
                }
                _ => pages.push(format!("> {piece}\n")),
            }
            line = rest;
            if line.is_empty() {
                break;
            }
        }
    }
    let count = pages.len();
    let page = pages
        .get(wanted - 1)
        .ok_or_else(|| Error::Failed(format!("There are only {count} pages.")))?;
    Ok(match count {
        _ if text.is_empty() => "There is no text to read.".into(),
        1 => page.trim_end().to_owned(),
        _ if wanted == count => format!("{page}(page {wanted} of {count})"),
        _ => format!(
            "{page}(page {wanted} of {count}: call again with page={})",
            wanted + 1
        ),
    })
}

#[async_trait]
impl Toolset for BrowserTools {
    async fn tools(&self) -> Result<Vec<ToolSpec>, BoxError> {
        Ok(self.tools.clone())
    }

    async fn call(
        &self,
        name: &str,
        arguments: Value,
        context: &ToolContext<'_>,
    ) -> Result<ToolOutput, ToolError> {
        let _turn = self.turn.lock().await;
        let act = |arguments| async {
            let arguments = self.read_arguments(name, arguments)?;
            let output = self.run(name, arguments, context).await;
            output.map_err(|error| self.page.failed(error))
        };
        self.guard
            .run(&self.page, name, arguments, context, act)
            .await
    }

    async fn locate(&self, target: &Target) -> Result<String, ToolError> {
        let query = Query {
            role: target.role.clone(),
            name: target.name.clone(),
            within: target.within.clone(),
        };
        let found = async { self.page.page().await?.locate(&query).await };
        Ok(found
            .await
            .map_err(|error| self.page.failed(error))?
            .to_string())
    }

    async fn describe(&self, reference: &str) -> Option<Target> {
        let page = self.page.page().await.ok()?;
        let Query { role, name, within } = page.describe(reference.parse().ok()?).await.ok()??;
        let [name, within] = [name, within].map(|text| Some(self.page.hide_echoes(text?)));
        Some(Target { role, name, within })
    }
}
