//! Web pages as a source and a toolset, on `gantry-browser`.

mod echoes;
mod lens;
mod start;
mod tools;
mod web_page;

pub use gantry_browser::TabInfo;
pub use tools::BrowserTools;
pub use web_page::WebPage;
