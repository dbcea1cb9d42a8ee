//! What a definition needs from its program, as bounds with their own error messages.

/// Whether something that an [`Agent`](crate::Agent) needs is there yet.
pub struct Supplied<const IS: bool>;

/// The agent has a model, or a flow to follow without one.
#[diagnostic::on_unimplemented(
    message = "this agent has no model",
    label = "needs a model first",
    note = "its definition has neither `[model]` nor `flow`, so nothing would decide what to do",
    note = "call `.model(..)` or `.with_model(\"PROVIDER:NAME\")?` before `run`, or add `[model]`"
)]
pub trait HasModel {}

/// Someone can answer every call that needs approval.
#[diagnostic::on_unimplemented(
    message = "this agent has no approver",
    label = "needs an approver first",
    note = "it has `[approval]` or a `destructive` tool, and with nobody to ask, those calls would all be denied",
    note = "call `.approver(|request| async move {{ .. }})` before `run`"
)]
pub trait HasApprover {}

/// The agent has a task, or a flow that stands for one.
#[diagnostic::on_unimplemented(
    message = "this agent has no task",
    label = "needs a task first",
    note = "call `.task(\"..\")` before `run`, or set `task` under `[agent]`"
)]
pub trait HasTask {}

#[diagnostic::do_not_recommend]
impl HasModel for Supplied<true> {}
#[diagnostic::do_not_recommend]
impl HasApprover for Supplied<true> {}
#[diagnostic::do_not_recommend]
impl HasTask for Supplied<true> {}
