//! What a Rust tool or source returns, whether or not that is a `Result`.
//!
//! An inherent method is chosen before a trait's, which lets the expansion treat `Result` and
//! [`ToolOutput`] specially however their types are spelled.

use std::fmt::Display;

use serde::Serialize;

use crate::{BoxError, PerceptionResult, ToolError, ToolOutput};

/// What a tool can give back: text, which the model reads as it is, or anything else that
/// serializes, which it reads as JSON. A [`ToolOutput`] can also hold images.
#[diagnostic::on_unimplemented(
    message = "a tool cannot return `{Self}`",
    label = "the model could not read this",
    note = "return a `String`, a `ToolOutput`, or a type with `#[derive(serde::Serialize)]`"
)]
pub trait ToolReturn: Serialize {}

#[diagnostic::do_not_recommend]
impl<T: Serialize> ToolReturn for T {}

/// The error of a fallible tool or source. The model reads it as `{:#}` prints it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the error of a tool or source",
    label = "the model could not read this error",
    note = "use an error type that implements `Display`, such as `anyhow::Error`"
)]
pub trait ToolFailure: Display {}

#[diagnostic::do_not_recommend]
impl<E: Display> ToolFailure for E {}

/// What a `#[perception]` method can give back.
#[diagnostic::on_unimplemented(
    message = "a `#[perception]` method cannot return `{Self}`",
    label = "not an observation",
    note = "return a `String` or a `PerceptionResult`"
)]
pub trait Observation: Into<PerceptionResult> {}

#[diagnostic::do_not_recommend]
impl<T: Into<PerceptionResult>> Observation for T {}

/// A value on its way back from a tool or source.
pub struct Returned<T>(pub T);

impl<T, E> Returned<Result<T, E>> {
    /// The value, or the function's own error in words.
    pub fn into_result(self) -> Result<T, ToolError>
    where
        E: ToolFailure,
    {
        self.0.map_err(|error| ToolError::new(format!("{error:#}")))
    }
}

/// The case of `into_result` for anything but a `Result`.
pub trait Infallible<T> {
    /// The value.
    fn into_result(self) -> Result<T, ToolError>;
}

impl<T> Infallible<T> for Returned<T> {
    fn into_result(self) -> Result<T, ToolError> {
        Ok(self.0)
    }
}

impl Returned<ToolOutput> {
    /// The output, as the tool made it.
    pub fn into_output(self) -> Result<ToolOutput, ToolError> {
        Ok(self.0)
    }
}

/// The case of `into_output` for anything but a [`ToolOutput`].
pub trait Plain<T> {
    /// A string as it is, and anything else as JSON.
    fn into_output(self) -> Result<ToolOutput, ToolError>
    where
        T: ToolReturn;
}

impl<T> Plain<T> for Returned<T> {
    fn into_output(self) -> Result<ToolOutput, ToolError>
    where
        T: ToolReturn,
    {
        let unreadable = |error| {
            ToolError::new(format!(
                "the tool ran, but its result cannot be shown: {error}"
            ))
        };
        let json = serde_json::to_string(&self.0).map_err(unreadable)?;
        Ok(ToolOutput::text(
            match serde_json::from_str::<String>(&json) {
                Ok(text) => text,
                _ if std::any::type_name::<T>() == "()" => "Done.".to_owned(),
                _ => json,
            },
        ))
    }
}

/// What a `#[perception]` method returned, as an observation.
pub fn observed(observation: impl Observation) -> Result<PerceptionResult, BoxError> {
    Ok(observation.into())
}
