//! A flow's steps against the agent's tools.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::Context;
use super::tool_names::{Origin, ToolNames};
use crate::check::conform::Conform;
use crate::check::tree::{Document, Node, Place, Raw};
use crate::check::words::code;
use crate::flow::{Step, Target};
use crate::shape::{Key, Shape};
use crate::{InputType, RustParam, codes};

/// The tools that take a point of the screenshot in place of a ref.
const TAKE_POINTS: &[&str] = &["browser_click", "browser_hover", "browser_drag"];

impl<'a> Context<'a> {
    pub(super) fn flow(&mut self, document: &Document, tools: &ToolNames<'a>) {
        let Some(flow) = &self.definition.flow else {
            return;
        };
        let steps = document.root().get("steps");
        let mut shapes: HashMap<&str, Option<Shape>> = HashMap::new();
        for (place, step) in steps.items(&flow.steps) {
            let Some(origin) = self.tool(place.get("tool"), &step.tool, tools) else {
                continue;
            };
            if let Some(shape) = shapes
                .entry(&step.tool)
                .or_insert_with(|| arguments_of(origin))
            {
                self.step(place, step, origin, shape);
            }
        }
    }

    fn step(&mut self, place: Place<'_>, step: &Step, origin: Origin<'_>, shape: &Shape) {
        let (tool, args) = (place.get("tool"), place.get("args"));
        if args.is_broken() {
            return;
        }
        let mut call = args
            .node()
            .cloned()
            .unwrap_or_else(|| Node::new(tool.value().span, Raw::Table(IndexMap::new())));
        let (Raw::Table(arguments), Shape::Table(params)) = (&mut call.raw, shape) else {
            return;
        };
        for (key, argument, target) in [("target", "ref", &step.target), ("to", "to", &step.to)] {
            let at = place.get(key);
            let takes_it = params.iter().any(|param| param.name == argument);
            let is_ref = takes_it && params.iter().any(|param| param.name == "ref");
            // A point or an offset, `x,y`, means the same in every run.
            let text = args.get(argument).text().unwrap_or_default();
            let is_point = TAKE_POINTS.contains(&step.tool.as_str()) && text.contains(',');
            if is_ref && args.get(argument).is_given() && (at.is_given() || !is_point) {
                let finding = codes::FLOW_ARGUMENTS.at(
                    args.get(argument).key(),
                    format!("a flow cannot give `{argument}`, since refs differ from run to run"),
                );
                self.add(finding.help(format!(
                    "name the element instead: `{key} = {{ role = \"...\", name = \"...\" }}`"
                )));
            } else if at.is_given() && !takes_it {
                let finding = codes::FLOW_ARGUMENTS
                    .at(at.key(), format!("{} takes no `{key}`", code(&step.tool)));
                self.add(finding.help(format!("remove `{key}`")));
            } else if at.is_given() {
                arguments.insert(
                    argument.to_owned(),
                    Node::new(at.value().span, Raw::Text(String::new())),
                );
                if target.as_ref() == Some(&Target::default()) && at.children().is_empty() {
                    let finding = codes::FLOW_ARGUMENTS
                        .at(at.value(), format!("this `{key}` names no element"));
                    self.add(finding.help("give its `role`, its `name`, or both"));
                }
            }
        }
        let inputs = &self.definition.inputs;
        let mut conform = Conform {
            report: self.report,
            file: tool.value().file,
            whole: &Shape::Any,
            call: Some((&step.tool, inputs)),
        };
        conform.value(&mut call, shape, "args");
        if let (Origin::Builtin(_), Raw::Table(arguments)) = (origin, &call.raw) {
            self.destination(tool, &step.tool, |name| arguments.contains_key(name));
        }
    }

    /// A schema cannot say "an element, a point or a window" in a way that every provider takes.
    fn destination(&mut self, place: Place<'_>, tool: &str, has: impl Fn(&str) -> bool) {
        let has_spot = |element, x, y| has(element) || (has(x) && has(y));
        let lens = self.root.path("tools.desktop.lens");
        let has_window = has("windowTitle") || has("lensId") || lens.is_given();
        let (key, otherwise) = match tool {
            "mouse_scroll" if has_window && !has("x") && !has("y") => return,
            "keyboard_type" | "keyboard_press" | "mouse_scroll"
                if !has_window && !has_spot("ref", "x", "y") =>
            {
                ("target", "`windowTitle`")
            }
            "browser_click" | "mouse_click" | "mouse_move" | "mouse_drag" | "mouse_scroll"
                if !has_spot("ref", "x", "y") =>
            {
                ("target", "`x` and `y`")
            }
            "mouse_drag" if !has_spot("to", "toX", "toY") => ("to", "`toX` and `toY`"),
            _ => return,
        };
        let message = format!("this call of {} does not say where", code(tool));
        let help = format!(
            "add `{key} = {{ role = \"...\", name = \"...\" }}`, or give {otherwise} in `args`"
        );
        self.add(codes::FLOW_ARGUMENTS.at(place.value(), message).help(help));
    }
}

/// The arguments that a tool takes, where they are known before the agent runs.
fn arguments_of(origin: Origin<'_>) -> Option<Shape> {
    let key = |param: &RustParam| Key {
        name: param.name.clone(),
        doc: String::new(),
        required: param.required,
        default: None,
        shape: param.ty.map_or(Shape::Any, |ty: InputType| {
            Shape::of(&serde_json::json!({ "type": ty.name() }))
        }),
    };
    match origin {
        Origin::Builtin(tool) => Some(Shape::of(&tool.schema())),
        Origin::Rust(_, tool) => Some(Shape::Table(
            tool.params.as_ref()?.iter().map(key).collect(),
        )),
        Origin::Mcp(_) | Origin::Agent(_) => None,
    }
}
