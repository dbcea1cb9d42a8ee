//! Pictures of the page, and the way back from their pixels to what was under them.

use base64::Engine as _;
use chromiumoxide_cdp::cdp::browser_protocol::page::CaptureScreenshotParams;
use serde_json::json;

use super::action::Patience;
use super::observe::{Layout, PlacedFrame};
use super::pointer::{Goal, Intent};
use super::{Page, Ref, Spot, View};
use crate::cdp::{lock, text_of};
use crate::geometry::{Placement, Point, Rect};
use crate::picture::{self, Edits};
use crate::{Error, Result};

/// How to take a screenshot.
#[derive(Clone, Copy)]
pub struct Shot<'a> {
    /// The largest width and height.
    pub most: (u32, u32),
    /// Whether to write the refs on it.
    pub marked: bool,
    /// Shows only this element.
    pub element: Option<Ref>,
    /// The secrets that a document of the given origin may be showing, to be painted over.
    pub secrets: &'a (dyn Fn(&str) -> Vec<String> + Sync),
}

/// What the last screenshot showed.
pub(super) struct Pictured {
    layout: Layout,
    size: (u32, u32),
    /// Where the viewport lies in the image.
    placement: Placement,
}

impl Page {
    /// Brings `element` into view, for a screenshot of it.
    pub async fn reveal(&self, element: Ref) -> Result<()> {
        self.approach(
            &self.goal(Spot::Element(element)).await?,
            Intent::Point,
            &mut Patience::new(),
        )
        .await
        .map(drop)
    }

    /// A PNG of the viewport, which `view` has just described.
    pub async fn screenshot(&self, view: &View, shot: Shot<'_>) -> Result<Vec<u8>> {
        let main = self.main_world().await?;
        let mut masks = self.secret_boxes(&view.layout, shot).await?;
        let captured = self
            .command(
                &main,
                CaptureScreenshotParams::builder()
                    .optimize_for_speed(true)
                    .build(),
            )
            .await?;
        if !masks.is_empty() {
            // The page may have moved while the picture was taken.
            masks.extend(self.secret_boxes(&view.layout, shot).await?);
        }
        let png = base64::engine::general_purpose::STANDARD
            .decode(text_of(&captured["data"]))
            .map_err(|cause| cause.to_string())?;
        let mut crop = None;
        if let Some(element) = shot.element {
            let world = self.world_of(element).await?;
            let frame = view
                .layout
                .frames
                .iter()
                .find(|frame| frame.world.unique_id == world.unique_id)
                .ok_or(Error::Navigated)?;
            crop = Some(
                frame
                    .placement
                    .outward_rect(self.ask(&world, "boxOf", json!([element])).await?),
            );
        }
        let marks = view
            .layout
            .marks
            .iter()
            .filter(|_| shot.marked)
            .map(|(id, rect, _)| (id.0, *rect))
            .collect();
        let edits = Edits {
            viewport: view.size,
            most: shot.most,
            crop,
            masks,
            marks,
        };
        let edited = tokio::task::spawn_blocking(move || picture::edit(png, &edits))
            .await
            .map_err(|cause| cause.to_string())?;
        let (png, placement) = edited.map_err(|cause| cause.to_string())?;
        *lock(&self.last_shot) = Some(Pictured {
            layout: view.layout.clone(),
            size: view.size,
            placement,
        });
        Ok(png)
    }

    async fn secret_boxes(&self, layout: &Layout, shot: Shot<'_>) -> Result<Vec<Rect>> {
        let mut boxes = Vec::new();
        for PlacedFrame {
            world, placement, ..
        } in &layout.frames
        {
            let origin = self
                .scene
                .state()
                .frame_of(world)
                .map(|frame| frame.origin.clone());
            let secrets = (shot.secrets)(&origin.ok_or(Error::Navigated)?);
            let own: Vec<Rect> = self.ask(world, "secretBoxes", json!([secrets])).await?;
            boxes.extend(own.into_iter().map(|rect| placement.outward_rect(rect)));
        }
        Ok(boxes)
    }

    /// What the last screenshot showed at `pixel`.
    pub(super) async fn pictured(&self, pixel: Point) -> Result<Goal> {
        let main = self.main_world().await?;
        let (point, element, frame) = {
            let shot = lock(&self.last_shot);
            let current = shot.as_ref().filter(|shot| {
                shot.layout
                    .frames
                    .first()
                    .is_some_and(|frame| frame.world.unique_id == main.unique_id)
            });
            let shot = current.ok_or_else(|| Error::refused("A point is one of a screenshot of this page, and there is none. Take one, or use a ref."))?;
            let point = shot.placement.inward(pixel);
            if !(Rect {
                left: 0.0,
                top: 0.0,
                right: shot.size.0.into(),
                bottom: shot.size.1.into(),
            })
            .contains(point)
            {
                return Err(Error::refused(
                    "The point is outside the screenshot. Nothing was done.",
                ));
            }
            let under = shot
                .layout
                .marks
                .iter()
                .rev()
                .filter(|(_, rect, _)| rect.contains(point));
            let mark = under.min_by(|a, b| a.1.area().total_cmp(&b.1.area()));
            // A frame's own mark stands for the bare parts of its document.
            let state = self.scene.state();
            let owned = shot.layout.frames.iter().find(|frame| {
                let owner = state
                    .frame_of(&frame.world)
                    .and_then(|frame| frame.owner.as_ref());
                owner
                    .zip(mark)
                    .is_some_and(|((_, owner), (id, ..))| *owner == id.0)
            });
            let frame = owned
                .or(shot.layout.frames.first())
                .ok_or(Error::Navigated)?;
            (
                point,
                mark.filter(|_| owned.is_none()).copied(),
                frame.clone(),
            )
        };
        Ok(match element {
            Some((element, _, placement)) => Goal {
                world: self.world_of(element).await?,
                element: Some(element),
                at: Some(placement.inward(point)),
                scroll: frame.scroll,
            },
            None => Goal {
                world: frame.world,
                element: None,
                at: Some(frame.placement.inward(point)),
                scroll: frame.scroll,
            },
        })
    }
}
