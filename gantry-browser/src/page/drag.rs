//! Dragging, for pages that use native drag and drop and for those that follow the pointer.

use std::time::Duration;

use chromiumoxide_cdp::cdp::browser_protocol::input::{
    DispatchDragEventParams, DispatchDragEventType, DispatchMouseEventType, MouseButton,
    SetInterceptDragsParams,
};
use chromiumoxide_types::{Command, Method, MethodId};
use serde::Serialize;
use serde_json::{Value, json};

use super::action::{Action, Patience, unless_interrupted};
use super::pointer::{Aimed, Goal, Intent, mouse, moved};
use super::{Page, Spot};
use crate::geometry::Point;
use crate::{Error, Result};

const DRAG_STEPS: u32 = 6;
/// The first moves, in pixels, which take a drag past the threshold at which pages begin it.
const NUDGES: [f64; 2] = [3.0, 9.0];
const PAST_MIDDLE: f64 = 2.0;

/// Where a drag ends.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Destination {
    /// On an element or a point.
    Spot(Spot),
    /// This many of the page's pixels to the right and down from where it began.
    Offset(Point),
}

enum End {
    At(Goal),
    Away(Point),
}

/// The generated type leaves out an empty list of items, which Chromium requires.
#[derive(Serialize)]
struct DragEvent<'a> {
    #[serde(rename = "type")]
    kind: DispatchDragEventType,
    x: f64,
    y: f64,
    data: &'a Value,
}

impl Method for DragEvent<'_> {
    fn identifier(&self) -> MethodId {
        DispatchDragEventParams::IDENTIFIER.into()
    }
}

impl Command for DragEvent<'_> {
    type Response = Value;
}

impl Page {
    /// Drags from one spot to another, or by some distance.
    pub async fn drag(&self, from: Spot, to: Destination) -> Result<String> {
        let from = self.goal(from).await?;
        let (drop_world, to) = match to {
            Destination::Offset(by) => (from.world.clone(), End::Away(by)),
            Destination::Spot(spot) => {
                let goal = self.goal(spot).await?;
                drop(
                    self.approach(&goal, Intent::Point, &mut Patience::new())
                        .await?,
                );
                (goal.world.clone(), End::At(goal))
            }
        };
        let mut patience = Patience::new();
        let (action, source) = loop {
            let (action, source) = self.approach(&from, Intent::Press, &mut patience).await?;
            drop(action.input(moved(source.point, MouseButton::None)));
            action
                .delivered(action.input(mouse(
                    DispatchMouseEventType::MousePressed,
                    source.point,
                    MouseButton::Left,
                    1,
                )))
                .await?;
            let landed = action.landed(source.swallows).await;
            if landed.is_err() {
                action.delivered(release(&action, OUTSIDE)).await?;
            }
            if patience.bear(landed).await?.is_some() {
                break (action, source);
            }
        };
        drop(action.input(SetInterceptDragsParams::new(true)));
        let carried = self.carry(&action, source.point, &to).await;
        drop(action.input(SetInterceptDragsParams::new(false)));
        let end = carried.as_ref().map_or(source.point, |aimed| aimed.point);
        let mut accepted = true;
        let data = self
            .scene
            .state()
            .tab_mut(&from.world.tab)
            .and_then(|tab| tab.drag.take());
        if let Some(data) = data {
            let event = |kind| {
                action.input(DragEvent {
                    kind,
                    x: end.x,
                    y: end.y,
                    data: &data,
                })
            };
            if carried.is_ok() {
                self.ask::<()>(&drop_world, "awaitDrop", json!([])).await?;
                for kind in [
                    DispatchDragEventType::DragEnter,
                    DispatchDragEventType::DragOver,
                    DispatchDragEventType::Drop,
                ] {
                    action.delivered(event(kind)).await?;
                }
                accepted = unless_interrupted(self.ask(&drop_world, "dropped", json!([])).await)?
                    .unwrap_or(true);
            } else {
                action
                    .delivered(event(DispatchDragEventType::DragCancel))
                    .await?;
            }
        }
        if carried.is_err() {
            // Letting go where the drag began would be a click.
            drop(self.ask::<()>(&from.world, "barClick", json!([])).await);
        }
        action.delivered(release(&action, end)).await?;
        let target = carried?;
        if !accepted {
            return Err(Error::Failed(format!(
                "{} does not accept a drop of {}.",
                target.title, source.title
            )));
        }
        action.leave_focus(from.element, false);
        action
            .finish(format!("Dragged {} to {}.", source.title, target.title))
            .await
    }

    /// Moves the pressed pointer to its end, which is looked for again once the drag has begun.
    async fn carry(&self, action: &Action<'_>, start: Point, end: &End) -> Result<Aimed> {
        let move_to = |point| action.delivered(action.input(moved(point, MouseButton::Left)));
        let before = match end {
            End::At(goal) => self.aim_once_unmoved(goal).await,
            End::Away(by) => Some(Aimed::bare(
                Point {
                    x: start.x + by.x,
                    y: start.y + by.y,
                },
                format!("{:+},{:+} from where it was", by.x, by.y),
            )),
        };
        let heading = before.as_ref().map_or(
            Point {
                x: start.x + NUDGES[1],
                ..start
            },
            |aimed| aimed.point,
        );
        let distance = (heading.x - start.x).hypot(heading.y - start.y);
        let nudged = |pixels: f64| between(start, heading, (pixels / distance).min(1.0));
        for nudge in NUDGES {
            move_to(nudged(nudge)).await?;
        }
        let is_native =
            |state: &mut crate::scene::State| state.tab(&action.world.tab)?.drag.as_ref().map(drop);
        let native = self
            .scene
            .within(Duration::from_millis(50), is_native)
            .await
            .is_some();
        let now = match end {
            End::At(goal) => self.aim(action, goal, Intent::Point, 0).await.map(Some),
            End::Away(_) => Ok(None),
        };
        // What is dragged, or a page's drop zone, may now lie over the goal.
        let is_beneath = match (&now, end) {
            (Err(Error::Refused { patience, .. }), End::At(goal)) if !patience.is_zero() => {
                match goal.element {
                    Some(element) => self.is_in_view(element).await == Ok(true),
                    None => true,
                }
            }
            _ => false,
        };
        let mut target = match before {
            Some(before) if is_beneath => before,
            before => now?.or(before).unwrap_or_default(),
        };
        if target.leeway {
            // A sortable list gives up an item's place once the pointer is past its middle.
            let past = |from: f64, to: f64| {
                to + ((to - from) / 4.0).trunc().clamp(-PAST_MIDDLE, PAST_MIDDLE)
            };
            target.point = Point {
                x: past(start.x, target.point.x),
                y: past(start.y, target.point.y),
            };
        }
        // The last move is made twice, since some pages work out what is under the pointer one move late.
        for step in (1..=DRAG_STEPS + 1).filter(|_| !native) {
            let part = f64::from(step.min(DRAG_STEPS)) / f64::from(DRAG_STEPS);
            move_to(between(nudged(NUDGES[1]), target.point, part)).await?;
        }
        Ok(target)
    }

    /// The goal's point, if it is in view as things stand.
    async fn aim_once_unmoved(&self, goal: &Goal) -> Option<Aimed> {
        if goal.at.is_none() {
            self.point_of(goal).await?;
        }
        self.aim_once(goal, Intent::Point, 0).await.ok()
    }
}

fn between(from: Point, to: Point, part: f64) -> Point {
    Point {
        x: from.x + (to.x - from.x) * part,
        y: from.y + (to.y - from.y) * part,
    }
}

/// Where releasing the button clicks nothing.
const OUTSIDE: Point = Point { x: -1.0, y: -1.0 };

fn release(action: &Action<'_>, at: Point) -> crate::cdp::Reply {
    action.input(mouse(
        DispatchMouseEventType::MouseReleased,
        at,
        MouseButton::Left,
        1,
    ))
}
