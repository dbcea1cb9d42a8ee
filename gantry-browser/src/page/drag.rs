//! Dragging, for pages that use native drag and drop and for those that follow the pointer.

use std::time::Duration;

use chromiumoxide_cdp::cdp::browser_protocol::input::{
    DispatchDragEventParams, DispatchDragEventType, DispatchMouseEventType, DragData, MouseButton,
    SetInterceptDragsParams,
};
use serde_json::json;

use super::action::{Action, Patience, unless_interrupted};
use super::pointer::{Aimed, Goal, Intent, mouse, moved};
use super::{Page, Spot};
use crate::geometry::Point;
use crate::{Error, Result};

const DRAG_STEPS: u32 = 6;

impl Page {
    /// Drags from one spot to another.
    pub async fn drag(&self, from: Spot, to: Spot) -> Result<String> {
        let (from, to) = (self.goal(from).await?, self.goal(to).await?);
        drop(
            self.approach(&to, Intent::Point, &mut Patience::new())
                .await?,
        );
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
            let data: DragData = serde_json::from_value(data)?;
            let event = |kind| {
                action.input(DispatchDragEventParams::new(
                    kind,
                    end.x,
                    end.y,
                    data.clone(),
                ))
            };
            if carried.is_ok() {
                self.ask::<()>(&to.world, "awaitDrop", json!([])).await?;
                for kind in [
                    DispatchDragEventType::DragEnter,
                    DispatchDragEventType::DragOver,
                    DispatchDragEventType::Drop,
                ] {
                    action.delivered(event(kind)).await?;
                }
                accepted = unless_interrupted(self.ask(&to.world, "dropped", json!([])).await)?
                    .unwrap_or(true);
            } else {
                action
                    .delivered(event(DispatchDragEventType::DragCancel))
                    .await?;
            }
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

    /// Moves the pressed pointer to `to`, which is looked for once the drag has begun.
    async fn carry(&self, action: &Action<'_>, start: Point, to: &Goal) -> Result<Aimed> {
        let before = self.aim_once_unmoved(to).await;
        for nudge in [3.0, 8.0] {
            action
                .delivered(action.input(moved(
                    Point {
                        x: start.x + nudge,
                        y: start.y + nudge / 2.0,
                    },
                    MouseButton::Left,
                )))
                .await?;
        }
        let is_native =
            |state: &mut crate::scene::State| state.tab(&to.world.tab)?.drag.as_ref().map(drop);
        let native = self
            .scene
            .within(Duration::from_millis(50), is_native)
            .await
            .is_some();
        // What is dragged, or a page's drop zone, may now lie over the goal.
        let target = match (self.aim(action, to, Intent::Point, 0).await, before) {
            (Err(Error::Refused { patience, .. }), Some(before)) if !patience.is_zero() => before,
            (aimed, _) => aimed?,
        };
        for step in (1..=DRAG_STEPS + 1).filter(|_| !native) {
            let part = f64::from(step.min(DRAG_STEPS)) / f64::from(DRAG_STEPS);
            let point = Point {
                x: start.x + (target.point.x - start.x) * part,
                y: start.y + (target.point.y - start.y) * part,
            };
            action
                .delivered(action.input(moved(point, MouseButton::Left)))
                .await?;
        }
        Ok(target)
    }

    /// The goal's point, if it is in view as things stand.
    async fn aim_once_unmoved(&self, goal: &Goal) -> Option<Aimed> {
        if goal.at.is_none() {
            self.ask::<Option<Point>>(&goal.world, "pointOf", json!([goal.element]))
                .await
                .ok()??;
        }
        self.aim_once(goal, Intent::Point, 0).await.ok()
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
