//! Scrolling by a screen, or until some text shows.

use std::sync::Arc;
use std::time::Duration;

use chromiumoxide_cdp::cdp::browser_protocol::input::{
    DispatchMouseEventParams, DispatchMouseEventType, MouseButton,
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::time::Instant;

use super::action::Patience;
use super::pointer::{Goal, Intent, mouse};
use super::{Page, Ref, Spot};
use crate::geometry::Point;
use crate::scene::World;
use crate::text::quote_short;
use crate::{Error, Result};

const SEEK_LIMIT: Duration = Duration::from_secs(25);
const WHEEL_PIXELS: f64 = 400.0;

/// Which way to scroll.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// Towards the top.
    Up,
    /// Towards the end.
    #[default]
    Down,
    /// Towards the left edge.
    Left,
    /// Towards the right edge.
    Right,
    /// All the way up.
    Top,
    /// All the way down.
    Bottom,
}

#[derive(Deserialize)]
struct Step {
    moved: bool,
    /// Nothing around the element scrolls, though it may still answer to the wheel.
    fixed: bool,
    /// That of the viewport.
    middle: Point,
}

impl Page {
    /// The document to scroll, and the element in it. A frame's ref stands for its document.
    async fn scroller(&self, target: Option<Ref>) -> Result<(Arc<World>, Option<Ref>)> {
        let world = self.world_or_main(target).await?;
        let inner = match target {
            Some(target) if self.ask(&world, "isFrame", json!([target])).await? => {
                self.child_world(&world, target).await?
            }
            _ => None,
        };
        Ok(inner.map_or((world, target), |inner| (inner, None)))
    }

    /// Scrolls the page, or what scrolls in or around `target`, by most of a screen or to an end.
    pub async fn scroll(&self, target: Option<Ref>, direction: Direction) -> Result<String> {
        let (world, element) = self.scroller(target).await?;
        let mut action = self.begin(&world);
        let step: Step = self
            .ask(&world, "scrollStep", json!([element, direction, false]))
            .await?;
        action.stirred = true;
        action.settle().await?;
        drop(action);
        match element {
            _ if step.moved => Ok("Scrolled.".into()),
            Some(element) if step.fixed => {
                self.wheel(self.goal(Spot::Element(element)).await?, direction)
                    .await
            }
            None if self.shows_pdf() => {
                let (at, scroll) = (Some(step.middle), Point::default());
                self.wheel(
                    Goal {
                        world,
                        element,
                        at,
                        scroll,
                    },
                    direction,
                )
                .await
            }
            _ => Err(Error::refused("There is nothing more in that direction.")),
        }
    }

    async fn wheel(&self, goal: Goal, direction: Direction) -> Result<String> {
        let (mut action, aimed) = self
            .approach(&goal, Intent::Point, &mut Patience::new())
            .await?;
        let (x, y) = match direction {
            Direction::Up | Direction::Top => (0.0, -WHEEL_PIXELS),
            Direction::Down | Direction::Bottom => (0.0, WHEEL_PIXELS),
            Direction::Left => (-WHEEL_PIXELS, 0.0),
            Direction::Right => (WHEEL_PIXELS, 0.0),
        };
        let wheel = mouse(
            DispatchMouseEventType::MouseWheel,
            aimed.point,
            MouseButton::None,
            0,
        );
        action
            .delivered(action.input(DispatchMouseEventParams {
                delta_x: Some(x),
                delta_y: Some(y),
                ..wheel
            }))
            .await?;
        action.stirred = true;
        action
            .finish(format!("Turned the wheel over {}.", aimed.title))
            .await
    }

    /// Scrolls until `text` is in view, through lists that load or draw their rows on the way.
    /// Without a direction it looks down, and then up, or along a list that goes sideways.
    pub async fn scroll_until(
        &self,
        target: Option<Ref>,
        text: &str,
        direction: Option<Direction>,
    ) -> Result<String> {
        let (world, element) = self.scroller(target).await?;
        self.check_has_text()?;
        let (deadline, quoted) = (Instant::now() + SEEK_LIMIT, quote_short(text, 100));
        let mut directions = match direction {
            None if self.ask(&world, "isSideways", json!([element])).await? => {
                vec![Direction::Left, Direction::Right]
            }
            None => vec![Direction::Up, Direction::Down],
            // A jump would pass over rows that are drawn only in view.
            Some(Direction::Top) => vec![Direction::Up],
            Some(Direction::Bottom) => vec![Direction::Down],
            Some(only) => vec![only],
        };
        let mut action = self.begin(&world);
        // Whether steps have been taken whose timers were not waited for.
        let mut hurried = false;
        loop {
            action.stirred = true;
            if self.seek(world.clone(), text, element, true).await? {
                return action.finish(format!("Scrolled to {quoted}.")).await;
            }
            let Some(direction) = directions.last().copied() else {
                return Err(Error::Failed(format!(
                    "{quoted} is not there: scrolling reached the end."
                )));
            };
            if Instant::now() > deadline {
                return Err(Error::Failed(format!(
                    "{quoted} did not show in {} s of scrolling. Call again to go on.",
                    SEEK_LIMIT.as_secs()
                )));
            }
            if hurried {
                drop(self.tell(&world, "carryOn", json!([])));
            }
            let step: Step = self
                .ask(&world, "scrollStep", json!([element, direction, true]))
                .await?;
            if !step.moved && !hurried {
                directions.pop();
            }
            hurried = step.moved && self.ask(&world, "drewRows", json!([])).await?;
            if !hurried {
                action.settle().await?;
                drop(action);
                action = self.begin(&world);
            }
        }
    }
}
