//! Every end-to-end test, in one binary so that it links once.

mod browser;
mod command;
mod compiled;
mod cpu_alert;
#[cfg(all(feature = "desktop", target_os = "linux"))]
mod desktop;
mod engine;
mod providers;
mod runs;
mod tab_lenses;
mod tools;
