//! Reads what is showing of an application's tree, with many calls under way at once.
//!
//! `Cache.GetItems` would be one call, but it returns every closed menu, leaves out table cells, and is incomplete
//! in toolkits other than GTK 3. This walk costs what is on the screen.

use std::sync::atomic::{AtomicUsize, Ordering};

use atspi_common::{Role, State};
use futures_util::{
    future::{BoxFuture, try_join_all},
    try_join,
};

use super::{
    bus::{ACCESSIBLE, Address, Handle, Object, States},
    roles,
};
use crate::{
    Result,
    tree::{Branch, MAX_NODES, MAX_VALUE_CHARS, Node, Toplevel},
};

/// Deeper than any real interface; a tree with a cycle ends here.
const MAX_DEPTH: usize = 64;
const LABELLED_BY: u32 = 2;

pub(super) struct Walk<'a> {
    nodes: &'a AtomicUsize,
}

/// The trees of the windows of one application.
pub(super) async fn read(app: &Object) -> Result<Vec<Toplevel>> {
    let nodes = &AtomicUsize::new(0);
    let (toplevels, ()) = try_join!(app.children(), app.learn_toolkit())?;
    let toplevels = toplevels.into_iter().map(|toplevel| async move {
        let walk = Walk { nodes };
        let (branch, rect, states) = try_join!(
            walk.visit(toplevel.clone(), 0),
            toplevel.extents(),
            toplevel.states()
        )?;
        Ok::<_, crate::Error>(branch.map(|branch| Toplevel {
            branch,
            rect: rect.unwrap_or_default(),
            active: states.has(State::Active),
        }))
    });
    Ok(try_join_all(toplevels)
        .await?
        .into_iter()
        .flatten()
        .collect())
}

impl Walk<'_> {
    /// `None` if the object is hidden, gone or mere decoration.
    pub(super) fn visit(
        &self,
        object: Object,
        depth: usize,
    ) -> BoxFuture<'_, Result<Option<Branch>>> {
        Box::pin(async move {
            let states = object.states().await?;
            if !(object.is_showing(states) || depth == 0 && states.has(State::Iconified)) {
                return Ok(None);
            }
            let (role, name) = try_join!(
                object.call::<u32>(ACCESSIBLE, "GetRole", &()),
                object.name()
            )?;
            let role = role
                .and_then(|number| Role::try_from(number).ok())
                .unwrap_or(Role::Unknown);
            let Some(mut node) = Self::node(&object, role, states, name) else {
                return Ok(None);
            };
            let closed_menu = node.role == "menuitem" && node.expanded == Some(false);
            let children = async {
                if closed_menu || depth >= MAX_DEPTH {
                    Ok((Vec::new(), None))
                } else if states.has(State::ManagesDescendants) {
                    self.managed_children(&object, depth + 1).await
                } else {
                    self.visit_all(object.children().await?, depth + 1).await
                }
            };
            let ((mut children, omitted), ()) = try_join!(children, describe(&object, &mut node))?;
            if node.role == "group" && children.len() > 1 {
                children = in_reading_order(children).await?;
            }
            Branch::each_node(&mut children, &mut |inner| {
                inner.handle.ancestors.push((object.clone(), role))
            });
            Ok(Some(Branch {
                node: Node { omitted, ..node },
                children,
            }))
        })
    }

    /// Visits as many of `objects` as the limit allows, and says what it left out.
    pub(super) async fn visit_all(
        &self,
        mut objects: Vec<Object>,
        depth: usize,
    ) -> Result<(Vec<Branch>, Option<String>)> {
        let room = MAX_NODES.saturating_sub(
            self.nodes
                .fetch_add(objects.len().min(MAX_NODES / 4), Ordering::Relaxed),
        );
        let unread = objects
            .split_off(objects.len().min(room).min(MAX_NODES / 4))
            .len();
        let branches =
            try_join_all(objects.into_iter().map(|object| self.visit(object, depth))).await?;
        Ok((
            branches.into_iter().flatten().collect(),
            (unread > 0).then(|| format!("{unread} more not read")),
        ))
    }

    fn node(object: &Object, role: Role, states: States, name: String) -> Option<Node> {
        let has = |state| states.has(state);
        // In GTK the entry that opens a menu is the menu, and is selected while it is open.
        let opens_menu = role == Role::Menu && has(State::Selectable);
        let role_name = if opens_menu {
            "menuitem"
        } else {
            roles::aria(role)?
        };
        let open = has(State::Expanded) || opens_menu && has(State::Selected);
        Some(Node {
            key: object.key(),
            handle: Handle {
                object: Some(object.clone()),
                ..Handle::default()
            },
            role: role_name,
            name: name.trim().to_owned(),
            password: role == Role::PasswordText,
            editable: has(State::Editable)
                && matches!(role_name, "textbox" | "spinbutton" | "combobox" | "text"),
            multiline: has(State::MultiLine),
            modal: has(State::Modal),
            focused: has(State::Focused),
            disabled: !has(State::Sensitive) && !has(State::Enabled),
            selected: has(State::Selected) && !opens_menu,
            checked: has(State::Checked) || has(State::Pressed),
            mixed: has(State::Indeterminate),
            expanded: (opens_menu || has(State::Expandable)).then_some(open),
            ..Node::default()
        })
    }
}

/// GTK lists the children of a grid in any order, which would part a field from its label.
async fn in_reading_order(children: Vec<Branch>) -> Result<Vec<Branch>> {
    let objects = children
        .iter()
        .filter_map(|child| child.node.handle.object.as_ref());
    let places = try_join_all(objects.map(Object::extents)).await?;
    let Some(places) = places.into_iter().collect::<Option<Vec<_>>>() else {
        return Ok(children);
    };
    let mut placed: Vec<_> = places.into_iter().zip(children).collect();
    // LibreOffice keeps a second menu bar of no height, whose entries claim the places of other controls.
    placed.retain(|(place, child)| place.area() > 0 || child.node.role != "menubar");
    placed.sort_by_key(|(place, _)| place.y);
    // A line lasts for as long as children start above the middle of its first.
    let mut middle = i32::MIN;
    let lines = placed.into_iter().map(|(place, child)| {
        if place.y > middle {
            middle = place.y.saturating_add(place.height / 2);
        }
        ((middle, place.x), child)
    });
    let mut lines: Vec<_> = lines.collect();
    lines.sort_by_key(|(place, _)| *place);
    Ok(lines.into_iter().map(|(_, child)| child).collect())
}

/// Fills in the value, and the name of a control that has none of its own.
async fn describe(object: &Object, node: &mut Node) -> Result<()> {
    match node.role {
        _ if node.password => {
            node.value = object
                .length()
                .await?
                .filter(|length| *length > 0)
                .map(|_| "*".to_owned())
        }
        "textbox" | "terminal" | "spinbutton" | "cell" => read_text(object, node).await?,
        "text" | "heading" if node.name.is_empty() || node.editable => {
            read_text(object, node).await?
        }
        "slider" | "progressbar" => {
            let value: Option<f64> = object
                .property("org.a11y.atspi.Value", "CurrentValue")
                .await?;
            node.value = value.map(|value| ((value * 1000.0).round() / 1000.0).to_string());
        }
        _ => {}
    }
    if !node.has_ref() && node.name.is_empty() && node.role != "progressbar" {
        node.name = node.value.take().unwrap_or_default().trim().to_owned();
    } else if node.role == "cell" {
        node.value.take_if(|value| value.trim() == node.name);
    } else if node.role == "combobox" {
        // GTK names a box after its current choice.
        let label = label(object).await?;
        if !label.is_empty() && label != node.name {
            node.value = Some(std::mem::replace(&mut node.name, label));
        }
    } else if node.has_ref() && node.name.is_empty() {
        node.name = label(object).await?;
    }
    Ok(())
}

/// The text of the label that points at `object`, or else its tooltip.
async fn label(object: &Object) -> Result<String> {
    let relations: Vec<(u32, Vec<Address>)> = object
        .call(ACCESSIBLE, "GetRelationSet", &())
        .await?
        .unwrap_or_default();
    let mut labels = relations
        .into_iter()
        .filter(|(kind, _)| *kind == LABELLED_BY)
        .flat_map(|(_, targets)| targets);
    let text: String = match labels.find_map(|address| object.follow(address)) {
        Some(label) => label.name().await?,
        None => object
            .property(ACCESSIBLE, "Description")
            .await?
            .unwrap_or_default(),
    };
    Ok(text.trim().to_owned())
}

/// Reads a long text only around its caret.
async fn read_text(object: &Object, node: &mut Node) -> Result<()> {
    const MOST: i32 = MAX_VALUE_CHARS as i32;
    let Some(length) = object.length().await?.filter(|length| *length > 0) else {
        return Ok(());
    };
    let start = if length > MOST {
        (object.caret().await? - MOST / 2).clamp(0, length - MOST)
    } else {
        0
    };
    let text = object.text(start, length.min(start + MOST)).await?;
    node.set_excerpt(&text, start as usize, length as usize);
    Ok(())
}
