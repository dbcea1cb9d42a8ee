//! The view: each frame's lines, stitched together.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::Deserialize;
use serde_json::json;
use tokio::time::timeout;

use super::call::FRAME_LIMIT;
use super::{Page, Ref};
use crate::geometry::{Placement, Point, Rect};
use crate::scene::{World, tab_name};
use crate::text::quote_short;
use crate::{Error, Result};

/// The most characters in one view.
const MOST_CHARS: usize = 16_000;
const MOST_FRAME_DEPTH: usize = 8;
const MOST_TABS_NAMED: usize = 8;

/// What a person would see of the page now.
#[derive(Debug, Clone)]
pub struct View {
    /// One node a line.
    pub text: String,
    /// The current tab's address.
    pub url: String,
    /// Differs from one document to the next.
    pub document: String,
    /// The viewport's width and height.
    pub size: (u32, u32),
    /// Whether part of it, such as a canvas or a PDF, can only be seen in a picture.
    pub needs_image: bool,
    /// Whether a native dialog is open or a server is awaited, so that nothing else can be seen.
    pub blocked: bool,
    pub(super) layout: Layout,
}

/// Where the things in a view are, for a screenshot.
#[derive(Debug, Clone, Default)]
pub(super) struct Layout {
    /// The main one first.
    pub frames: Vec<PlacedFrame>,
    /// Each ref with its box in the viewport, and its frame's place.
    pub marks: Vec<(Ref, Rect, Placement)>,
}

#[derive(Debug, Clone)]
pub(super) struct PlacedFrame {
    pub world: Arc<World>,
    /// Its place in the viewport.
    pub placement: Placement,
    pub scroll: Point,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FrameView {
    title: String,
    lines: Vec<String>,
    frames: Vec<Child>,
    marks: Vec<Mark>,
    needs_image: bool,
    size: (u32, u32),
    scroll: Point,
}

#[derive(Deserialize)]
struct Child {
    /// The index of the frame's own line.
    line: usize,
    owner: Ref,
    view: Rect,
    #[serde(flatten)]
    placement: Placement,
}

#[derive(Deserialize)]
struct Mark {
    id: Ref,
    #[serde(rename = "box")]
    rect: Rect,
}

impl Page {
    /// Looks at the current tab. With `for_picture`, the view can be given to [`Page::screenshot`].
    pub async fn observe(&self, for_picture: bool) -> Result<View> {
        const MOST_TRIES: usize = 4;
        let mut tries = 0;
        loop {
            tries += 1;
            let tab = self.current_tab(true).await?;
            match self.view_of(&tab, for_picture).await {
                Err(Error::Navigated) if tries < MOST_TRIES => drop(self.let_load(&tab).await),
                Err(Error::Dialog(line)) => {
                    let why = format!("{line}: answer it with browser_dialog");
                    return Ok(self.blocked_view(&tab, &why));
                }
                Err(Error::Overdue) => {
                    return Ok(self.blocked_view(&tab, "(waiting for the server)"));
                }
                result => return result,
            }
        }
    }

    fn blocked_view(&self, tab: &str, why: &str) -> View {
        View {
            text: format!("{}\n{why}", self.heading(tab)),
            blocked: true,
            ..self.empty_view(tab)
        }
    }

    fn empty_view(&self, tab: &str) -> View {
        let state = self.scene.state();
        let tab = state.tab(tab);
        View {
            text: String::new(),
            url: tab.map(|tab| tab.url().to_owned()).unwrap_or_default(),
            document: tab
                .and_then(|tab| Some(tab.world()?.unique_id.clone()))
                .unwrap_or_default(),
            size: self.scene.viewport,
            needs_image: false,
            blocked: false,
            layout: Layout::default(),
        }
    }

    async fn view_of(&self, tab: &str, for_picture: bool) -> Result<View> {
        let world = self.world_in(tab).await?;
        let main: FrameView = self
            .look(&world, "view", json!([null, for_picture]))
            .await?;
        if let Some(tab) = self.scene.state().tab_mut(tab) {
            tab.title.clone_from(&main.title);
        }
        let mut view = View {
            size: main.size,
            ..self.empty_view(tab)
        };
        let mut lines = vec![self.heading(tab)];
        lines.extend(
            self.stitch(world, main, Placement::IDENTITY, for_picture, 0, &mut view)
                .await,
        );
        view.text = capped(&lines);
        Ok(view)
    }

    fn heading(&self, tab: &str) -> String {
        let state = self.scene.state();
        let (title, url) = state
            .tab(tab)
            .map_or(("", ""), |tab| (&tab.title, tab.url()));
        let mut heading = format!("page {} {}", quote_short(title, 150), quote_short(url, 300));
        let others = state
            .tabs
            .iter()
            .filter(|other| other.id != tab && self.scene.may_name(&state, other));
        let others: Vec<_> = others.take(MOST_TABS_NAMED).map(tab_name).collect();
        if !others.is_empty() {
            heading = format!("{heading}\nother tabs {}", others.join(" "));
        }
        heading
    }

    /// The lines of `frame`, with those of the frames in it under their own.
    fn stitch<'a>(
        &'a self,
        world: Arc<World>,
        frame: FrameView,
        placement: Placement,
        for_picture: bool,
        depth: usize,
        view: &'a mut View,
    ) -> BoxFuture<'a, Vec<String>> {
        Box::pin(async move {
            view.needs_image |= frame.needs_image;
            view.layout.frames.push(PlacedFrame {
                world: world.clone(),
                placement,
                scroll: frame.scroll,
            });
            view.layout.marks.extend(
                frame
                    .marks
                    .iter()
                    .map(|mark| (mark.id, placement.outward_rect(mark.rect), placement)),
            );
            let mut children = frame.frames.iter().peekable();
            let mut lines = Vec::with_capacity(frame.lines.len());
            for (at, line) in frame.lines.into_iter().enumerate() {
                let Some(child) =
                    children.next_if(|child| child.line == at && depth < MOST_FRAME_DEPTH)
                else {
                    lines.push(line);
                    continue;
                };
                let indent = " ".repeat(line.len() - line.trim_start().len() + 1);
                lines.push(line);
                let inner =
                    match timeout(FRAME_LIMIT, self.child_view(&world, child, for_picture)).await {
                        Ok(Ok(Some((world, inner)))) => {
                            self.stitch(
                                world,
                                inner,
                                placement.nest(child.placement),
                                for_picture,
                                depth + 1,
                                view,
                            )
                            .await
                        }
                        Ok(Ok(None) | Err(Error::Navigated)) => vec!["(not loaded)".into()],
                        Ok(Err(Error::Refused { .. })) => vec!["(outside allowed_origins)".into()],
                        Ok(Err(_)) | Err(_) => vec!["(not responding)".into()],
                    };
                lines.extend(inner.iter().map(|line| format!("{indent}{line}")));
            }
            lines
        })
    }

    async fn child_view(
        &self,
        parent: &Arc<World>,
        child: &Child,
        for_picture: bool,
    ) -> Result<Option<(Arc<World>, FrameView)>> {
        let Some(world) = self.child_world(parent, child.owner).await? else {
            return Ok(None);
        };
        let view = self
            .look(&world, "view", json!([child.view, for_picture]))
            .await?;
        Ok(Some((world, view)))
    }
}

/// Joins as many lines as fit, and says so if some do not.
fn capped(lines: &[String]) -> String {
    let mut size = 0;
    let fitting = lines.iter().take_while(|line| {
        size += line.chars().count() + 1;
        size <= MOST_CHARS
    });
    let fitting = fitting.count();
    let text = lines[..fitting].join("\n");
    match lines.len() - fitting {
        0 => text,
        left => format!(
            "{text}\n(cut at the size limit: {left} more lines are in view; use browser_find or browser_read)"
        ),
    }
}
