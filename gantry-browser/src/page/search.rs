//! Reaching the whole page and its frames without scrolling: finding, reading and waiting for text.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};

use super::call::FRAME_LIMIT;
use super::{Page, Ref};
use crate::scene::{Note, World};
use crate::text::quote_short;
use crate::{Error, Result};

const MOST_FOUND: usize = 10;
const MOST_FRAMES: usize = 64;
/// How many of a hit's keys decide whether it is the one that was meant. The rest only order.
const DECIDING_KEYS: usize = 6;

/// An element, named by what a person sees.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Query {
    /// Its role, such as `button`.
    pub role: Option<String>,
    /// Its name or text.
    pub name: Option<String>,
    /// Text of the row or card that encloses it.
    pub within: Option<String>,
}

/// One match for a [`Query`].
#[derive(Debug, Clone, Deserialize)]
pub struct Found {
    /// Its ref.
    pub id: Ref,
    /// Its line, as in a view.
    pub line: String,
    rank: Vec<f64>,
}

#[derive(Deserialize)]
struct Framed<T> {
    frames: Vec<FrameElement>,
    #[serde(flatten)]
    own: T,
}

#[derive(Deserialize)]
struct FrameElement {
    owner: Ref,
    name: String,
}

#[derive(Deserialize)]
struct Matches {
    found: Vec<Found>,
    total: usize,
}

#[derive(Deserialize)]
struct Markdown {
    text: String,
}

#[derive(Deserialize)]
struct Sought {
    shown: bool,
}

impl Page {
    /// Calls `method` in `root` and in every frame that shows under it. `args` is given the names
    /// of the frames that lead to each.
    async fn in_frames<T: DeserializeOwned>(
        &self,
        root: Arc<World>,
        method: &str,
        args: impl Fn(Option<&str>) -> Value,
    ) -> Result<Vec<T>> {
        let top: Framed<T> = self.look(&root, method, args(None)).await?;
        let mut results = vec![top.own];
        let mut queue: VecDeque<_> = top
            .frames
            .into_iter()
            .map(|frame| (root.clone(), frame))
            .collect();
        while let Some((parent, frame)) = queue.pop_front().filter(|_| results.len() < MOST_FRAMES)
        {
            let inner = async {
                let world = self.child_world(&parent, frame.owner).await.ok()??;
                Some((
                    self.look::<Framed<T>>(&world, method, args(Some(&frame.name)))
                        .await
                        .ok()?,
                    world,
                ))
            };
            // A frame that is loading, stuck or not allowed has nothing to give.
            if let Ok(Some((inner, world))) = timeout(FRAME_LIMIT, inner).await {
                results.push(inner.own);
                let named = |child: FrameElement| FrameElement {
                    name: format!("{}\n{}", frame.name, child.name),
                    ..child
                };
                queue.extend(
                    inner
                        .frames
                        .into_iter()
                        .map(|child| (world.clone(), named(child))),
                );
            }
        }
        Ok(results)
    }

    /// The matches, best first, and how many there are in all.
    async fn matches(&self, query: &Query, exact: bool) -> Result<(Vec<Found>, usize)> {
        let args = |frames: Option<&str>| {
            let named = |within: &String| {
                frames.is_some_and(|names| {
                    names.lines().any(|name| name.eq_ignore_ascii_case(within))
                })
            };
            json!([
                Query {
                    within: query.within.clone().filter(|within| !named(within)),
                    ..query.clone()
                },
                exact
            ])
        };
        let frames: Vec<Matches> = self
            .in_frames(self.main_world().await?, "find", args)
            .await?;
        let total = frames.iter().map(|frame| frame.total).sum();
        let mut found: Vec<_> = frames.into_iter().flat_map(|frame| frame.found).collect();
        found.sort_by(|a, b| {
            b.rank
                .partial_cmp(&a.rank)
                .unwrap_or(std::cmp::Ordering::Equal)
        });
        found.truncate(MOST_FOUND);
        Ok((found, total))
    }

    /// Searches the whole rendered page. Gives one line a match, the best first.
    pub async fn find(&self, query: &Query) -> Result<String> {
        let (found, total) = self.matches(query, false).await?;
        if found.is_empty() {
            self.check_has_text()?;
            return Err(Error::refused(format!(
                "Nothing on the page matches {query}. It may be in a closed menu, or not loaded until scrolled to."
            )));
        }
        let mut lines: Vec<_> = found.iter().map(|found| found.line.clone()).collect();
        if total > found.len() {
            lines.push(format!(
                "({} more: narrow the search with `within`)",
                total - found.len()
            ));
        }
        Ok(lines.join("\n"))
    }

    /// The one element that fits `query` exactly, waiting briefly for it to appear.
    pub async fn locate(&self, query: &Query) -> Result<Ref> {
        let mut patience = super::action::Patience::new();
        loop {
            let (found, total) = self.matches(query, true).await?;
            let outcome = match found.as_slice() {
                [] => Err(Error::Refused {
                    message: format!("nothing on the page is {query}"),
                    patience: FRAME_LIMIT / 2,
                }),
                [first, second, ..]
                    if first
                        .rank
                        .iter()
                        .take(DECIDING_KEYS)
                        .eq(second.rank.iter().take(DECIDING_KEYS)) =>
                {
                    let lines: Vec<_> = found
                        .iter()
                        .take(3)
                        .map(|found| found.line.as_str())
                        .collect();
                    Err(Error::refused(format!(
                        "{total} elements are {query}, so `within` must say which: {}",
                        lines.join("; ")
                    )))
                }
                [first, ..] => Ok(first.id),
            };
            if let Some(target) = patience.bear(outcome).await? {
                return Ok(target);
            }
        }
    }

    /// A query by which [`Page::locate`] finds `target` and nothing else, if there is one.
    pub async fn describe(&self, target: Ref) -> Result<Option<Query>> {
        self.look(&self.world_of(target).await?, "describe", json!([target]))
            .await
    }

    /// Whether any of `target` is in its frame's viewport.
    pub async fn is_in_view(&self, target: Ref) -> Result<bool> {
        let part: crate::geometry::Rect = self
            .ask(&self.world_of(target).await?, "boxOf", json!([target]))
            .await?;
        Ok(part.right > part.left && part.bottom > part.top)
    }

    /// The text of the page, or of one element, as Markdown.
    pub async fn read(&self, target: Option<Ref>) -> Result<String> {
        let root = self.world_or_main(target).await?;
        self.check_has_text()?;
        let frames: Vec<Markdown> = self
            .in_frames(root, "read", |inner| {
                json!([target.filter(|_| inner.is_none())])
            })
            .await?;
        let texts: Vec<_> = frames
            .into_iter()
            .map(|frame| frame.text)
            .filter(|text| !text.is_empty())
            .collect();
        Ok(texts.join("\n\n---\n\n"))
    }

    pub(super) fn shows_pdf(&self) -> bool {
        let state = self.scene.state();
        state.current().is_some_and(|tab| tab.document.is_pdf)
    }

    /// Keeps a search of a PDF from saying that a text is not there.
    pub(super) fn check_has_text(&self) -> Result<()> {
        if self.shows_pdf() {
            return Err(Error::refused(
                "A PDF's text is only in its picture. Scroll through it and look.",
            ));
        }
        Ok(())
    }

    pub(super) async fn world_or_main(&self, target: Option<Ref>) -> Result<Arc<World>> {
        match target {
            Some(target) => self.world_of(target).await,
            None => self.main_world().await,
        }
    }

    /// Whether the page shows `text`, inside `container` if one is given.
    pub(super) async fn seek(
        &self,
        world: Arc<World>,
        text: &str,
        container: Option<Ref>,
        reveal: bool,
    ) -> Result<bool> {
        let args =
            |inner: Option<&str>| json!([text, container.filter(|_| inner.is_none()), reveal]);
        Ok(self
            .in_frames::<Sought>(world, "seek", args)
            .await?
            .iter()
            .any(|frame| frame.shown))
    }

    /// Waits until the page, a dialog or a finished download shows `text`.
    pub async fn wait_for(&self, text: &str, limit: Duration) -> Result<String> {
        const PAUSE: Duration = Duration::from_millis(40);
        let (deadline, quoted) = (Instant::now() + limit, quote_short(text, 100));
        if text.trim().is_empty() {
            return Err(Error::refused("Give the text to wait for."));
        }
        loop {
            let began = Instant::now();
            let shown = match async { self.seek(self.main_world().await?, text, None, false).await }
                .await
            {
                Err(Error::Dialog(line)) if line.contains(text) => true,
                Err(Error::Navigated | Error::Overdue) => false,
                shown => shown?,
            };
            if shown
                || self
                    .scene
                    .state()
                    .notes
                    .iter()
                    .any(|note| matches!(note, Note::Plain(note) if note.contains(text)))
            {
                return Ok(format!("{quoted} is shown."));
            }
            if began >= deadline {
                return Err(Error::Failed(format!(
                    "{quoted} did not appear in {} s.",
                    limit.as_secs()
                )));
            }
            // Looking takes the page's time, so a large page is looked at less often.
            tokio::time::sleep(PAUSE.max(began.elapsed())).await;
        }
    }
}

impl std::fmt::Display for Query {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let quoted = |text: &String| quote_short(text, 100);
        let words = [
            self.role.clone(),
            self.name.as_ref().map(quoted),
            self.within
                .as_ref()
                .map(|within| format!("within {}", quoted(within))),
        ];
        f.write_str(&words.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }
}
