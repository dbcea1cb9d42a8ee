//! From a call's JSON to a typed input.

use gantry_desktop::{Button, Chord, Gesture, Point};
use gantry_spec::catalog::desktop::MAX_NOTCHES;
use serde::Deserialize;
use serde_json::Value;

use crate::{CallSecrets, ToolError, parse_arguments};

const DEFAULT_NOTCHES: u8 = 3;
const MAX_CLICKS: u8 = 3;

/// The arguments of every action. Each tool takes those that its schema lists.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    r#ref: Option<String>,
    x: Option<f64>,
    y: Option<f64>,
    window_title: Option<String>,
    to: Option<String>,
    to_x: Option<f64>,
    to_y: Option<f64>,
    button: Option<Button>,
    count: Option<u8>,
    direction: Option<Direction>,
    amount: Option<u8>,
    text: Option<String>,
    key: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Direction {
    Up,
    Down,
    Left,
    Right,
}

/// What a call asks for. Its variant, not the tool's name, chooses the guards.
pub(super) enum Input {
    Focus,
    Keys {
        reference: Option<String>,
        keys: Keys,
    },
    /// With no gesture, a drag from the first spot to the second.
    Pointer {
        spots: Vec<Spot>,
        gesture: Option<Gesture>,
    },
}

pub(super) enum Keys {
    Press(Chord, String),
    Type { text: String, secrets: Vec<String> },
}

/// A place for the pointer, as a call gives it.
pub(super) enum Spot {
    Ref(String),
    Pixel(Point),
    /// The middle of the named window, or of the lens's.
    Middle,
}

impl Spot {
    /// `names` are the arguments' names, for the error.
    fn new(
        reference: Option<String>,
        x: Option<f64>,
        y: Option<f64>,
        names: &str,
    ) -> Result<Self, ToolError> {
        match (reference, x, y) {
            (Some(reference), None, None) | (Some(reference), Some(0.0), Some(0.0)) => {
                Ok(Self::Ref(reference))
            }
            (None, Some(x), Some(y)) => Ok(Self::Pixel(Point {
                x: x.floor() as i32,
                y: y.floor() as i32,
            })),
            _ => Err(invalid(format!("give either {names}"))),
        }
    }
}

impl Input {
    /// The input, and the `windowTitle` that came with it.
    pub(super) fn parse(
        tool: &str,
        mut arguments: Value,
        secrets: &CallSecrets<'_>,
    ) -> Result<(Self, Option<String>), ToolError> {
        // Models fill optional arguments with null, empty text or zero.
        if let Some(fields) = arguments.as_object_mut() {
            fields.retain(|_, value| !value.is_null() && value != "");
        }
        let given: Arguments = parse_arguments(arguments)?;
        let required = |name: &str| invalid(format!("{name} is missing"));
        let spot = || Spot::new(given.r#ref.clone(), given.x, given.y, "ref, or x and y");
        let pointer = |spot, gesture| Self::Pointer {
            spots: vec![spot],
            gesture: Some(gesture),
        };
        let keys = |keys| Self::Keys {
            reference: given.r#ref.clone(),
            keys,
        };
        let input = match tool {
            "window_focus" => given
                .window_title
                .as_ref()
                .map(|_| Self::Focus)
                .ok_or_else(|| required("windowTitle"))?,
            "mouse_move" => pointer(spot()?, Gesture::Move),
            "mouse_click" => {
                let count = at_most("count", given.count.unwrap_or(1), MAX_CLICKS)?;
                pointer(
                    spot()?,
                    Gesture::Click(given.button.unwrap_or_default(), count),
                )
            }
            "mouse_drag" => {
                let end = Spot::new(given.to, given.to_x, given.to_y, "to, or toX and toY")?;
                Self::Pointer {
                    spots: vec![spot()?, end],
                    gesture: None,
                }
            }
            "mouse_scroll" => {
                let notches = i32::from(at_most(
                    "amount",
                    given.amount.unwrap_or(DEFAULT_NOTCHES),
                    MAX_NOTCHES,
                )?);
                let (right, down) = match given.direction.ok_or_else(|| required("direction"))? {
                    Direction::Up => (0, -notches),
                    Direction::Down => (0, notches),
                    Direction::Left => (-notches, 0),
                    Direction::Right => (notches, 0),
                };
                let placed = given.r#ref.is_some() || given.x.is_some() || given.y.is_some();
                pointer(
                    if placed { spot()? } else { Spot::Middle },
                    Gesture::Scroll { right, down },
                )
            }
            "keyboard_press" => {
                let key = given.key.ok_or_else(|| required("key"))?;
                keys(Keys::Press(key.parse().map_err(invalid)?, key))
            }
            "keyboard_type" => {
                let text = given.text.ok_or_else(|| required("text"))?;
                let values = secrets
                    .uses(&text, None)?
                    .iter()
                    .map(|found| found.value.to_owned())
                    .collect();
                keys(Keys::Type {
                    text: secrets.fill(&text, None)?.unwrap_or(text),
                    secrets: values,
                })
            }
            _ => return Err(ToolError::unknown(tool)),
        };
        Ok((input, given.window_title))
    }
}

fn at_most(name: &str, number: u8, most: u8) -> Result<u8, ToolError> {
    if (1..=most).contains(&number) {
        Ok(number)
    } else {
        Err(invalid(format!("{name} must be from 1 to {most}")))
    }
}

fn invalid(problem: impl std::fmt::Display) -> ToolError {
    ToolError::new(format!("bad arguments: {problem}"))
}
