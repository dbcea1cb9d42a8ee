//! Where an element really is on the screen. Toolkits each misreport that in their own way.

use atspi_common::Role;
use futures_util::future::try_join_all;

use super::{
    bus::{Object, Toolkit},
    table,
};
use crate::{Rect, Result, Window, tree::Node};

/// The visible part of `node`; `None` if it has none.
pub(super) async fn on_screen(
    node: &Node,
    object: &Object,
    window: &Window,
) -> Result<Option<Rect>> {
    let shown = |rect: &Rect| rect.x > i32::MIN && rect.area() > 0;
    let mut visible = object.extents().await?.filter(shown);
    if let (Some(claimed), Some((table, place))) = (visible, &node.handle.cell) {
        visible = table::confirm_place(table, *place, claimed).await?;
    }
    let ancestors = &node.handle.ancestors;
    let places = try_join_all(ancestors.iter().map(|(ancestor, _)| ancestor.extents())).await?;
    let embedded = ancestors.iter().any(|(_, role)| *role == Role::RootPane);
    // A menu opens in a window of its own.
    let scrolls = |role: &Role| *role == Role::ScrollPane && !node.role.starts_with("menuitem");
    let mut inner = None;
    for ((_, role), outer) in ancestors.iter().zip(&places) {
        let Some(outer) = outer.filter(shown) else {
            continue;
        };
        if let Some(inner) = inner.replace(outer).filter(|_| embedded) {
            visible = visible.map(|visible| realigned(visible, inner, outer));
        }
        if scrolls(role) {
            visible = visible.and_then(|visible| visible.intersect(outer));
        }
    }
    Ok(visible.map(|visible| {
        to_screen(
            visible,
            places.last().copied().flatten(),
            window,
            object.toolkit(),
        )
    }))
}

/// Undoes the disagreement of two toolkits about where one is embedded in the other.
///
/// LibreOffice can misplace all that it draws itself by the height of GTK's menu bar. That shows as an ancestor
/// which has exactly the size of its parent, and another corner.
fn realigned(rect: Rect, inner: Rect, outer: Rect) -> Rect {
    if (inner.width, inner.height) != (outer.width, outer.height) {
        return rect;
    }
    Rect {
        x: rect.x.saturating_add(outer.x.saturating_sub(inner.x)),
        y: rect.y.saturating_add(outer.y.saturating_sub(inner.y)),
        ..rect
    }
}

/// GTK reports logical pixels on a scaled display, and GTK 4 counts from the corner of its window.
fn to_screen(bounds: Rect, outer: Option<Rect>, window: &Window, toolkit: Toolkit) -> Rect {
    let Some(outer) = outer.filter(|outer| outer.width > 0) else {
        return bounds;
    };
    let width = if toolkit == Toolkit::Gtk4 {
        window.content.width
    } else {
        window.rect.width
    };
    let ratio = f64::from(width) / f64::from(outer.width);
    let scale = if (ratio - ratio.round()).abs() < 0.2 {
        (ratio.round() as i32).max(1)
    } else {
        1
    };
    let (mut x, mut y) = (
        bounds.x.saturating_mul(scale),
        bounds.y.saturating_mul(scale),
    );
    if toolkit == Toolkit::Gtk4 {
        // A window that draws its own border leaves it out of its size.
        let border = (window.content.width - outer.width * scale).max(0) / 2;
        x = x.saturating_add(window.content.x + border);
        y = y.saturating_add(window.content.y + border);
    }
    Rect::new(
        x,
        y,
        bounds.width.saturating_mul(scale),
        bounds.height.saturating_mul(scale),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_shifted_twin_of_its_parent_moves_an_element() {
        let (cell, panel) = (Rect::new(123, 191, 82, 17), Rect::new(0, 44, 1280, 756));
        assert_eq!(
            realigned(cell, Rect { y: 19, ..panel }, panel),
            Rect { y: 216, ..cell }
        );
        assert_eq!(realigned(cell, Rect::new(0, 19, 1280, 700), panel), cell);
    }
}
