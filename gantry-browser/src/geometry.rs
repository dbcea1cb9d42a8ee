//! Points and boxes, in CSS pixels.

use serde::{Deserialize, Serialize};

/// A position.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// From the left.
    pub x: f64,
    /// From the top.
    pub y: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Rect {
    pub fn contains(&self, point: Point) -> bool {
        (self.left..self.right).contains(&point.x) && (self.top..self.bottom).contains(&point.y)
    }

    pub fn area(&self) -> f64 {
        (self.right - self.left) * (self.bottom - self.top)
    }
}

/// Where one coordinate space lies in another: a frame in the viewport, or an image.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
pub(crate) struct Placement {
    pub x: f64,
    pub y: f64,
    pub scale: f64,
}

impl Placement {
    pub const IDENTITY: Self = Self {
        x: 0.0,
        y: 0.0,
        scale: 1.0,
    };

    pub fn outward(&self, point: Point) -> Point {
        Point {
            x: self.x + point.x * self.scale,
            y: self.y + point.y * self.scale,
        }
    }

    pub fn inward(&self, point: Point) -> Point {
        Point {
            x: (point.x - self.x) / self.scale,
            y: (point.y - self.y) / self.scale,
        }
    }

    pub fn outward_rect(&self, rect: Rect) -> Rect {
        let near = self.outward(Point {
            x: rect.left,
            y: rect.top,
        });
        let far = self.outward(Point {
            x: rect.right,
            y: rect.bottom,
        });
        Rect {
            left: near.x,
            top: near.y,
            right: far.x,
            bottom: far.y,
        }
    }

    /// The placement of a space that lies at `inner` in this one.
    pub fn nest(&self, inner: Self) -> Self {
        let Point { x, y } = self.outward(Point {
            x: inner.x,
            y: inner.y,
        });
        Self {
            x,
            y,
            scale: self.scale * inner.scale,
        }
    }
}
