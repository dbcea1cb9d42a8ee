//! The macros of Gantry; use them through gantry-runtime.
