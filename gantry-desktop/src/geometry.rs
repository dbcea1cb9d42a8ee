//! Points and rectangles in screen coordinates.

/// A point.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Point {
    /// Distance from the left.
    pub x: i32,
    /// Distance from the top.
    pub y: i32,
}

/// A rectangle.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
pub struct Rect {
    /// The left edge.
    pub x: i32,
    /// The top edge.
    pub y: i32,
    /// The width.
    pub width: i32,
    /// The height.
    pub height: i32,
}

impl Rect {
    /// A rectangle from its corner and size.
    pub fn new(x: i32, y: i32, width: i32, height: i32) -> Self {
        Self {
            x,
            y,
            width,
            height,
        }
    }

    /// Whether the pixel at `point` belongs to it.
    pub fn contains(self, point: Point) -> bool {
        self.intersect(Self::new(point.x, point.y, 1, 1)).is_some()
    }

    /// The middle.
    pub fn center(self) -> Point {
        Point {
            x: self.x + self.width / 2,
            y: self.y + self.height / 2,
        }
    }

    /// The number of pixels.
    pub fn area(self) -> i64 {
        i64::from(self.width) * i64::from(self.height)
    }

    /// The part that both share. Toolkits report hidden widgets at the limits of `i32`, so nothing may overflow.
    pub fn intersect(self, other: Self) -> Option<Self> {
        let span = |a: i32, a_len: i32, b: i32, b_len: i32| {
            let start = a.max(b);
            let end = a.saturating_add(a_len).min(b.saturating_add(b_len));
            (end > start).then(|| (start, end.saturating_sub(start)))
        };
        let (x, width) = span(self.x, self.width, other.x, other.width)?;
        let (y, height) = span(self.y, self.height, other.y, other.height)?;
        Some(Self {
            x,
            y,
            width,
            height,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hidden_widget_meets_nothing() {
        let screen = Rect::new(0, 0, 800, 600);
        assert_eq!(Rect::new(i32::MIN, i32::MIN, 1, 1).intersect(screen), None);
        assert_eq!(
            Rect::new(790, -5, i32::MAX, 10).intersect(screen),
            Some(Rect::new(790, 0, 10, 5))
        );
        assert!(!screen.contains(Point { x: 800, y: 0 }));
    }
}
