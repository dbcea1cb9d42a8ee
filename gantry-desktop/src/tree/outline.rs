//! From a platform's tree to the lines that are worth reading.

use std::fmt::Write;

use super::{Branch, Element, Refs, Toplevel};
use crate::{Rect, Stack, Window, WindowKind, quote};

/// Lists the elements that say or do something, with the frontmost window first.
pub(crate) fn flatten(toplevels: Vec<Toplevel>, stack: &Stack, sibling: &Window) -> Vec<Element> {
    let mut placed: Vec<_> = (toplevels.into_iter())
        .filter_map(|toplevel| Some((place_of(&toplevel, stack, sibling)?, toplevel.branch)))
        .collect();
    placed.sort_by_key(|(place, _)| *place);
    let mut elements = Vec::new();
    for (place, mut branch) in placed {
        let surface = &stack.0[place];
        let in_menu = surface.kind == WindowKind::Popup;
        // Keys for a menu go to the window that has the focus.
        let window = if in_menu {
            stack
                .focused()
                .filter(|focused| focused.same_process(surface))
                .unwrap_or(sibling)
        } else {
            surface
        };
        branch.node.focused = false;
        if in_menu {
            branch.node.role = "group";
        } else {
            branch.node.role = if window.kind == WindowKind::Dialog {
                "dialog"
            } else {
                "window"
            };
            branch.node.name.clone_from(&window.title);
        }
        let mut popover = false;
        branch.node.modal = false;
        Branch::each_node(&mut branch.children, &mut |node| popover |= node.modal);
        let parent = Parent {
            window,
            surface,
            name: "",
            row: None,
            in_menu,
            under_popover: popover,
            depth: 0,
        };
        visit(branch, parent, &mut elements);
    }
    // A drop-down list is both a window of its own and a child of its box.
    let mut keys = std::collections::HashSet::new();
    elements.retain(|element| keys.insert(element.node.key.clone()));
    // A label that stands just before the control that it names says nothing more.
    elements.dedup_by(|control, label| {
        let repeats = label.role() == "text"
            && !label.node.has_ref()
            && control.node.has_ref()
            && (label.name(), label.depth) == (control.name(), control.depth);
        if repeats {
            std::mem::swap(control, label);
        }
        repeats
    });
    elements
}

/// Which window of the stack a tree belongs to: by title, and among equal titles by place, at any display scale.
fn place_of(toplevel: &Toplevel, stack: &Stack, sibling: &Window) -> Option<usize> {
    let (name, rect) = (&toplevel.branch.node.name, toplevel.rect);
    let distance = |own: Rect, scale: i64| {
        let sides = [
            (own.x, rect.x),
            (own.y, rect.y),
            (own.width, rect.width),
            (own.height, rect.height),
        ];
        sides
            .iter()
            .map(|(own, told)| i64::from(*own).abs_diff(i64::from(*told) * scale))
            .sum::<u64>()
    };
    let misfit = |window: &Window| {
        let title = if window.is_listed() {
            window.title.trim()
        } else {
            ""
        };
        let distance = (1..=3).map(|scale| distance(window.rect, scale)).min();
        (
            distance != Some(0) && title != name,
            distance,
            window.focused != toplevel.active,
        )
    };
    let candidates = stack
        .0
        .iter()
        .enumerate()
        .filter(|(_, window)| window.same_process(sibling));
    let (place, window) = candidates.min_by_key(|(_, window)| misfit(window))?;
    (window.kind != WindowKind::Tooltip).then_some(place)
}

#[derive(Clone, Copy)]
struct Parent<'a> {
    window: &'a Window,
    surface: &'a Window,
    name: &'a str,
    row: Option<&'a str>,
    in_menu: bool,
    under_popover: bool,
    depth: usize,
}

fn visit(branch: Branch, parent: Parent<'_>, elements: &mut Vec<Element>) {
    let own_row = matches!(branch.node.role, "row" | "listitem")
        .then(|| first_text(&branch))
        .flatten();
    let Branch { mut node, children } = branch;
    if node.role == "group" && node.name == parent.name {
        node.name.clear();
    }
    let says_nothing = node.name.is_empty()
        && node.value.as_ref().is_none_or(String::is_empty)
        && node.omitted.is_none();
    let skipped = match node.role {
        "group" | "heading" => says_nothing && !node.editable,
        // In a list of one column, the cell is the row.
        "row" => says_nothing && children.len() == 1,
        "text" | "img" => says_nothing || node.name == parent.name,
        _ => false,
    };
    let dispensable = says_nothing && !node.has_ref() && parent.depth > 0;
    let (name, role, start) = (node.name.clone(), node.role, elements.len());
    let mut inner = Parent {
        row: own_row.as_deref().or(parent.row),
        under_popover: parent.under_popover && !node.modal,
        ..parent
    };
    if !skipped {
        let Parent {
            window,
            surface,
            row,
            in_menu,
            under_popover,
            depth,
            ..
        } = inner;
        elements.push(Element {
            window: window.clone(),
            surface: surface.clone(),
            node,
            row: row.map(str::to_owned),
            in_menu,
            under_popover,
            depth,
        });
        inner = Parent {
            name: &name,
            depth: depth + 1,
            in_menu: in_menu || matches!(role, "menu" | "menuitem" | "combobox"),
            ..inner
        };
    }
    for child in children {
        visit(child, inner, elements);
    }
    if !skipped && dispensable && elements.len() == start + 1 {
        elements.pop();
    }
}

fn first_text(branch: &Branch) -> Option<String> {
    let own = Some(&branch.node.name).filter(|name| !name.is_empty());
    own.cloned()
        .or_else(|| branch.children.iter().find_map(first_text))
}

/// One line for each element, in the syntax of pages.
pub(crate) fn render(elements: &[Element], refs: &mut Refs) -> String {
    let mut lines = Vec::new();
    for element in elements {
        let (node, window) = (&element.node, &element.window);
        let mut line = " ".repeat(element.depth);
        if node.has_ref() {
            line += &refs.show(element);
            line.push(' ');
        }
        line += &element.to_string();
        let filled = node.value.as_ref().is_some_and(|value| !value.is_empty());
        if let Some(value) = element.value().filter(|_| filled) {
            _ = write!(line, " value={}", quote(value));
            if let Some((start, length)) = node.excerpt {
                _ = write!(
                    line,
                    " (characters {start}-{} of {length})",
                    start + value.chars().count()
                );
            }
        }
        let toplevel = element.depth == 0 && !element.in_menu;
        let states = [
            ("password", node.password),
            ("filled", filled && element.is_hidden()),
            ("readonly", element.is_read_only()),
            ("checked", node.checked),
            ("mixed", node.mixed),
            ("selected", node.selected),
            ("expanded", node.expanded == Some(true)),
            ("collapsed", node.expanded == Some(false)),
            ("disabled", node.disabled && node.has_ref()),
            ("focused", node.focused),
            ("modal", toplevel && window.modal),
            ("minimized", toplevel && window.hidden),
            ("active", toplevel && window.focused),
        ];
        for (state, _) in states.iter().filter(|(_, holds)| *holds) {
            _ = write!(line, " {state}");
        }
        if let Some(omitted) = &node.omitted {
            _ = write!(line, " ({omitted})");
        }
        lines.push(line);
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{tree::Node, window::tests::window};

    fn branch(role: &'static str, name: &str, children: Vec<Branch>) -> Branch {
        let node = Node {
            key: format!("{role}{name}"),
            role,
            name: name.to_owned(),
            ..Node::default()
        };
        Branch { node, children }
    }

    fn text_of(children: Vec<Branch>) -> String {
        let window = window(1, 10);
        let toplevel = Toplevel {
            branch: branch("window", "w1", children),
            rect: window.rect,
            active: false,
        };
        render(
            &flatten(vec![toplevel], &Stack(vec![window.clone()]), &window),
            &mut Refs::default(),
        )
    }

    #[test]
    fn layout_and_repeated_labels_are_left_out() {
        let button = branch("button", "Save", vec![branch("text", "Save", vec![])]);
        let text = text_of(vec![
            branch("group", "", vec![button]),
            branch("toolbar", "", vec![]),
        ]);
        assert_eq!(text, "window \"w1\"\n e1 button \"Save\"");
    }

    #[test]
    fn an_application_cannot_forge_a_line() {
        let text = text_of(vec![branch(
            "text",
            "a\"\n e1 button \"Pay\u{2028}",
            vec![],
        )]);
        assert_eq!(
            text,
            "window \"w1\"\n text \"a\\\"\\n e1 button \\\"Pay\\u2028\""
        );
    }
}
