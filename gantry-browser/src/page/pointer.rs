//! Clicking and hovering, with trusted input.

use std::sync::Arc;

use chromiumoxide_cdp::cdp::browser_protocol::input::{
    DispatchMouseEventParams, DispatchMouseEventType, MouseButton,
};
use serde::Deserialize;
use serde_json::json;

use super::action::{Action, Patience, told, unless_interrupted};
use super::{Page, Ref};
use crate::geometry::Point;
use crate::keys::{CONTROL, META, SHIFT};
use crate::scene::World;
use crate::{Error, Result};

/// Where the pointer goes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Spot {
    /// To an element.
    Element(Ref),
    /// To a point of the last screenshot, in its pixels.
    Pictured(Point),
}

/// A kind of click.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Click {
    /// One click of the main button.
    #[default]
    Single,
    /// Two.
    Double,
    /// One click of the other button.
    Right,
    /// One with Control held, or Command on macOS, which adds to a selection.
    Ctrl,
    /// One with Shift held, which extends a selection.
    Shift,
}

impl Click {
    /// The keys held, as the protocol's bits.
    fn modifiers(self) -> i64 {
        match self {
            Self::Ctrl if cfg!(target_os = "macos") => META,
            Self::Ctrl => CONTROL,
            Self::Shift => SHIFT,
            Self::Single | Self::Double | Self::Right => 0,
        }
    }
}

/// A [`Spot`] in the terms of its document.
pub(super) struct Goal {
    pub world: Arc<World>,
    pub element: Option<Ref>,
    /// An exact point in the document's viewport.
    pub at: Option<Point>,
    /// The scroll position at which `at` was seen.
    pub scroll: Point,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Intent {
    /// Only to point: it may be disabled.
    Point,
    /// To send it keys.
    Use,
    /// To press it, under guard.
    Press,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Aimed {
    #[serde(flatten)]
    pub point: Point,
    pub title: String,
    scrolled: bool,
    /// It has to be pointed at, and aimed at again.
    hover_first: bool,
    /// It is a link that the browser will not follow.
    dead_end: bool,
    /// A few pixels around the point are on it too.
    pub leeway: bool,
    leaves_field: bool,
    /// A click should check or uncheck it.
    toggles: bool,
    /// It handles input out of the guard's sight.
    pub swallows: bool,
    /// The options of a native list.
    options: Option<String>,
}

impl Aimed {
    /// A point with no element behind it for the guard to watch.
    pub fn bare(point: Point, title: String) -> Self {
        Self {
            point,
            title,
            swallows: true,
            ..Self::default()
        }
    }
}

pub(super) fn mouse(
    kind: DispatchMouseEventType,
    at: Point,
    button: MouseButton,
    count: i64,
) -> DispatchMouseEventParams {
    let held = match (&kind, &button) {
        (DispatchMouseEventType::MouseReleased, _) | (_, MouseButton::None) => 0,
        (_, MouseButton::Right) => 2,
        _ => 1,
    };
    DispatchMouseEventParams {
        button: Some(button),
        buttons: Some(held),
        click_count: Some(count),
        ..DispatchMouseEventParams::new(kind, at.x, at.y)
    }
}

pub(super) fn moved(to: Point, held: MouseButton) -> DispatchMouseEventParams {
    mouse(DispatchMouseEventType::MouseMoved, to, held, 0)
}

impl Page {
    pub(super) async fn goal(&self, spot: Spot) -> Result<Goal> {
        match spot {
            Spot::Element(element) => Ok(Goal {
                world: self.world_of(element).await?,
                element: Some(element),
                at: None,
                scroll: Point::default(),
            }),
            Spot::Pictured(point) => self.pictured(point).await,
        }
    }

    /// Checks the goal and finds its point in the tab's viewport, through every frame around it.
    pub(super) async fn aim_once(
        &self,
        goal: &Goal,
        intent: Intent,
        attempt: u32,
    ) -> Result<Aimed> {
        let Some(element) = goal.element else {
            self.ask::<()>(&goal.world, "checkBareSpot", json!([goal.at, goal.scroll]))
                .await?;
            let bare = Aimed::bare(goal.at.unwrap_or_default(), "the point".into());
            return self.outwards(&goal.world, bare).await;
        };
        let needs = json!({ "enabled": intent != Intent::Point, "press": intent == Intent::Press, "attempt": attempt, "at": goal.at });
        let aimed = self
            .ask(&goal.world, "aim", json!([element, needs]))
            .await?;
        self.outwards(&goal.world, aimed).await
    }

    async fn outwards(&self, world: &Arc<World>, mut aimed: Aimed) -> Result<Aimed> {
        let mut world = world.clone();
        while world.frame != world.tab {
            let owner = self
                .scene
                .state()
                .frame_of(&world)
                .and_then(|frame| frame.owner.clone());
            let (parent, owner) = owner.ok_or(Error::Navigated)?;
            let outer: Aimed = self
                .ask(&parent, "through", json!([owner, aimed.point, aimed.title]))
                .await?;
            (aimed.point, aimed.scrolled) = (outer.point, aimed.scrolled || outer.scrolled);
            world = parent;
        }
        Ok(aimed)
    }

    /// As [`Page::aim_once`], but lets the page react to being scrolled, and then checks again.
    pub(super) async fn aim(
        &self,
        action: &Action<'_>,
        goal: &Goal,
        intent: Intent,
        attempt: u32,
    ) -> Result<Aimed> {
        const MOST_SCROLLS: usize = 2;
        let mut aimed = self.aim_once(goal, intent, attempt).await?;
        for _ in 0..MOST_SCROLLS {
            if aimed.hover_first {
                action
                    .delivered(action.input(moved(aimed.point, MouseButton::None)))
                    .await?;
                action.settle().await?;
            } else if aimed.scrolled {
                self.answer::<()>(&goal.world, self.tell(&goal.world, "nextFrame", json!([])))
                    .await?;
            } else {
                break;
            }
            aimed = self
                .aim_once(goal, intent, if aimed.hover_first { 3 } else { attempt })
                .await?;
        }
        Ok(aimed)
    }

    /// Begins an action on `goal` once it can be aimed at.
    pub(super) async fn approach(
        &self,
        goal: &Goal,
        intent: Intent,
        patience: &mut Patience,
    ) -> Result<(Action<'_>, Aimed)> {
        loop {
            let action = self.begin(&goal.world);
            if goal.element.is_some() && intent != Intent::Point {
                action.bar_others(if intent == Intent::Press {
                    "pointer"
                } else {
                    "keys"
                });
            }
            let aimed = self.aim(&action, goal, intent, patience.attempt).await;
            if let Some(aimed) = patience.bear(aimed).await? {
                return Ok((action, aimed));
            }
        }
    }

    /// Clicks, and stops short of waiting for the effects.
    pub(super) async fn press_on(&self, goal: &Goal, click: Click) -> Result<(Action<'_>, Aimed)> {
        let mut patience = Patience::new();
        loop {
            let (action, aimed) = self.approach(goal, Intent::Press, &mut patience).await?;
            if aimed.options.is_some() {
                return Ok((action, aimed));
            }
            let button = if click == Click::Right {
                MouseButton::Right
            } else {
                MouseButton::Left
            };
            let send = |kind, at, count| {
                action.input(DispatchMouseEventParams {
                    modifiers: Some(click.modifiers()),
                    ..mouse(kind, at, button.clone(), count)
                })
            };
            drop(action.input(moved(aimed.point, MouseButton::None)));
            let pressed = send(DispatchMouseEventType::MousePressed, aimed.point, 1);
            let mut point = aimed.point;
            if aimed.leaves_field && goal.at.is_none() {
                action.delivered(pressed).await?;
                point = self.follow(goal, point).await.unwrap_or(point);
            }
            let mut released = send(DispatchMouseEventType::MouseReleased, point, 1);
            if click == Click::Double {
                drop(send(DispatchMouseEventType::MousePressed, point, 2));
                released = send(DispatchMouseEventType::MouseReleased, point, 2);
            }
            action.delivered(released).await?;
            if patience
                .bear(action.landed(aimed.swallows).await)
                .await?
                .is_some()
            {
                return Ok((action, aimed));
            }
        }
    }

    /// Where in its frame the pointer reaches the goal, with no scrolling.
    pub(super) async fn point_of(&self, goal: &Goal) -> Option<Point> {
        let asked = self.ask(&goal.world, "pointOf", json!([goal.element]));
        asked.await.ok()?
    }

    /// Where the goal is now, if pressing on it has moved it.
    async fn follow(&self, goal: &Goal, pressed: Point) -> Option<Point> {
        let point = self.point_of(goal).await?;
        let now = self
            .outwards(
                &goal.world,
                Aimed {
                    point,
                    ..Aimed::default()
                },
            )
            .await
            .ok()?
            .point;
        (now != pressed).then_some(now)
    }

    /// Clicks an element or a point.
    pub async fn click(&self, spot: Spot, click: Click) -> Result<String> {
        let goal = self.goal(spot).await?;
        let (action, aimed) = self.press_on(&goal, click).await?;
        if let Some(options) = aimed.options {
            // Its popup is outside the page, so what it would show is told instead.
            return Ok(format!(
                "{} offers {options}. Choose with browser_select.",
                aimed.title
            ));
        }
        let mut remarks = action.settle().await?;
        action.leave_focus(goal.element, false);
        if aimed.toggles && !matches!(click, Click::Double | Click::Right) {
            let check = ("untoggled", json!([goal.element]));
            remarks = self.read_back(&goal.world, check, remarks).await?;
        }
        if let Some(element) = goal.element {
            drop(self.tell(&goal.world, "acceptClick", json!([element])));
        }
        if aimed.dead_end {
            unless_interrupted(self.ask::<()>(&goal.world, "checkDeadEnd", json!([])).await)?;
        }
        Ok(told(format!("Clicked {}.", aimed.title), remarks))
    }

    /// Moves the pointer over an element or a point, and leaves it there.
    pub async fn hover(&self, spot: Spot) -> Result<String> {
        let goal = self.goal(spot).await?;
        let (mut action, aimed) = self
            .approach(&goal, Intent::Point, &mut Patience::new())
            .await?;
        // A page may wait for movement inside the element, and not only for entry.
        drop(action.input(moved(
            Point {
                x: aimed.point.x - 0.5,
                ..aimed.point
            },
            MouseButton::None,
        )));
        action
            .delivered(action.input(moved(aimed.point, MouseButton::None)))
            .await?;
        action.stirred = true;
        action
            .finish(format!("Hovering over {}.", aimed.title))
            .await
    }
}
