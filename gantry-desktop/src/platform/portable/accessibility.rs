//! Trees through xa11y, on a thread that is abandoned if the application does not answer.

use std::collections::HashMap;

use xa11y_core::{ElementData, Provider, Role, Toggled};

use super::native;
use crate::{
    Error, Rect, Result, Window,
    desktop::{PATIENCE, blocking},
    keyboard::Insertion,
    quote,
    tree::{Branch, MAX_NODES, MAX_VALUE_CHARS, Node, Toplevel},
};

#[derive(Default)]
pub(crate) struct Accessibility;

/// The process of a node. xa11y gives an element no lasting name, so it is found again by its key.
#[derive(Clone, Default)]
pub(crate) struct Handle(u32);

impl Accessibility {
    pub(crate) async fn read(&self, window: &Window) -> Result<Vec<Toplevel>> {
        let process = window.identity.process_id;
        patiently(quote(&window.app), move |trees| {
            let mut room = MAX_NODES;
            let toplevels = keyed(&process.to_string(), toplevels(trees, process)?)
                .into_iter()
                .map(|(key, element)| {
                    let rect = element.bounds.map(rect).unwrap_or_default();
                    Toplevel {
                        branch: visit(trees, key, &element, process, &mut room),
                        rect,
                        active: element.states.active,
                    }
                });
            Ok(toplevels.collect())
        })
        .await
    }

    pub(crate) async fn bounds(&self, node: &Node, _window: &Window) -> Result<Option<Rect>> {
        with(node, |_, element| Ok(element.bounds.map(rect))).await
    }

    pub(crate) async fn has_focus(&self, node: &Node) -> Result<bool> {
        with(node, |_, element| Ok(element.states.focused)).await
    }

    pub(crate) async fn focus(&self, node: &Node) -> Result<bool> {
        with(node, |trees, element| Ok(trees.focus(element).is_ok())).await
    }

    /// UI Automation can only replace a whole value, so text goes in as keys.
    pub(crate) async fn insert(&self, _node: &Node, _text: &str) -> Result<Insertion> {
        Ok(Insertion::Unsupported)
    }

    pub(crate) async fn holds(&self, node: &Node, text: &str) -> Result<bool> {
        let value = with(node, |_, element| Ok(element.value.clone())).await?;
        // A password field may give no value at all.
        Ok(value.is_none_or(|value| node.holds(&value, text)))
    }
}

/// A provider keeps every element that it has seen, so each piece of work gets its own.
async fn patiently<T: Send + 'static>(
    label: String,
    work: impl FnOnce(&native::Trees) -> Result<T> + Send + 'static,
) -> Result<T> {
    let work = blocking(move || work(&native::Trees::new()?));
    tokio::time::timeout(PATIENCE, work)
        .await
        .map_err(|_| Error::Frozen(label))?
}

/// Follows the key of `node` down from its application.
async fn with<T: Send + 'static>(
    node: &Node,
    work: impl FnOnce(&native::Trees, &ElementData) -> Result<T> + Send + 'static,
) -> Result<T> {
    let (wanted, Handle(process), role) = (node.key.clone(), node.handle.clone(), node.role);
    patiently("the application".to_owned(), move |trees| {
        let mut level = keyed(&process.to_string(), toplevels(trees, process)?);
        while let Some((key, element)) = level.into_iter().find(|(key, _)| wanted.starts_with(key))
        {
            if key == wanted {
                return work(trees, &element);
            }
            level = keyed(&key, trees.get_children(Some(&element))?);
        }
        Err(Error::Platform(format!("the {role} cannot be found again")))
    })
    .await
}

pub(super) fn toplevels(trees: &native::Trees, process: u32) -> Result<Vec<ElementData>> {
    Ok(trees.app_windows(&trees.app_by_pid(process)?)?)
}

pub(super) fn rect(bounds: xa11y_core::Rect) -> Rect {
    Rect::new(
        bounds.x,
        bounds.y,
        bounds.width as i32,
        bounds.height as i32,
    )
}

/// Keys for siblings: role, id or else name, and place among those that share both.
fn keyed(parent: &str, siblings: Vec<ElementData>) -> Vec<(String, ElementData)> {
    let mut seen = HashMap::<String, usize>::new();
    let keys = siblings.into_iter().map(|element| {
        // A window's title changes with its document.
        let name = element
            .name
            .as_deref()
            .filter(|_| element.role != Role::Window);
        let kind = format!(
            "{}{}",
            element.role.to_snake_case(),
            quote(element.stable_id.as_deref().or(name).unwrap_or(""))
        );
        let place = *seen
            .entry(kind.clone())
            .and_modify(|count| *count += 1)
            .or_default();
        (format!("{parent}/{kind}{place};"), element)
    });
    keys.collect()
}

fn visit(
    trees: &native::Trees,
    key: String,
    element: &ElementData,
    process: u32,
    room: &mut usize,
) -> Branch {
    let mut node = node(key, element, process);
    let closed_menu = element.role == Role::MenuItem
        && !element.states.selected
        && element.states.expanded != Some(true);
    // An element that goes away while it is being read has no children.
    let children = if closed_menu {
        Vec::new()
    } else {
        trees.get_children(Some(element)).unwrap_or_default()
    };
    let mut children = keyed(&node.key, children);
    children.retain(|(_, child)| {
        child.states.visible && !matches!(child.role, Role::ScrollBar | Role::Separator)
    });
    let unread = children.split_off(children.len().min(*room)).len();
    *room -= children.len();
    node.omitted = (unread > 0).then(|| format!("{unread} more not read"));
    let children = children
        .into_iter()
        .map(|(key, child)| visit(trees, key, &child, process, room))
        .collect();
    Branch { node, children }
}

fn node(key: String, element: &ElementData, process: u32) -> Node {
    let states = &element.states;
    let mut node = Node {
        key,
        handle: Handle(process),
        role: aria(element.role),
        name: element
            .name
            .clone()
            .or_else(|| element.description.clone())
            .unwrap_or_default(),
        password: native::is_password(element),
        editable: states.editable,
        multiline: element.role == Role::TextArea,
        focused: states.focused,
        disabled: !states.enabled,
        selected: states.selected,
        checked: states.checked == Some(Toggled::On),
        mixed: states.checked == Some(Toggled::Mixed),
        expanded: states.expanded,
        ..Node::default()
    };
    match element
        .value
        .as_deref()
        .filter(|value| !value.is_empty() && *value != node.name)
    {
        Some(_) if node.password => node.value = Some("*".to_owned()),
        Some(value) => node.set_excerpt(
            &value.chars().take(MAX_VALUE_CHARS).collect::<String>(),
            0,
            value.chars().count(),
        ),
        None => {}
    }
    node
}

fn aria(role: Role) -> &'static str {
    match role {
        Role::Window
        | Role::Dialog
        | Role::Alert
        | Role::Button
        | Role::List
        | Role::Menu
        | Role::Tab => role.to_snake_case(),
        Role::Table | Role::Toolbar | Role::Slider | Role::Link | Role::Heading => {
            role.to_snake_case()
        }
        Role::Switch | Role::Tooltip | Role::Status => role.to_snake_case(),
        Role::CheckBox => "checkbox",
        Role::RadioButton => "radio",
        Role::TextField | Role::TextArea => "textbox",
        Role::StaticText => "text",
        Role::ComboBox => "combobox",
        Role::ListItem => "listitem",
        Role::MenuItem => "menuitem",
        Role::MenuBar => "menubar",
        Role::TabGroup => "tablist",
        Role::TableRow => "row",
        Role::TableCell => "cell",
        Role::Image => "img",
        Role::ProgressBar => "progressbar",
        Role::TreeItem => "treeitem",
        Role::WebArea => "document",
        Role::SpinButton => "spinbutton",
        _ => "group",
    }
}
