//! Every end-to-end test, in one binary so that it links once.

mod browser;
mod compiled;
mod engine;
mod providers;
mod runs;
mod tools;
