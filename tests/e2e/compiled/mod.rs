//! `#[gantry_agent]`, and the commands that check and write definitions.

mod rust_side;
