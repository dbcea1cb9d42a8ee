//! The page-side scripts.

use std::sync::LazyLock;

/// The name of the isolated world.
pub(crate) const WORLD: &str = "gantry";

/// Runs in the page's own world, after [`ISOLATED`] and before the page's scripts.
pub(crate) const HOOK: &str = include_str!("../page/hook.js");

macro_rules! modules {
    ($($name:literal)*) => {
        [$(include_str!(concat!("../page/", $name, ".js"))),*]
    };
}

/// The modules of `page/` as one script. They import only from each other, by unchanged names, so
/// linking them is putting them in one scope.
pub(crate) static ISOLATED: LazyLock<String> = LazyLock::new(|| {
    let modules = modules!(
        "bridge" "text" "dom" "segments" "roles" "values" "styles" "names" "pixels" "paint" "shapes" "generated" "layout" "setting" "restyled"
        "closed" "lettering" "spans" "areas" "numbers" "prune" "sieve" "kinds" "covers" "scan"
        "runs" "captions" "rows" "drift" "refs" "accept" "outline" "view" "find" "read" "aim" "guard" "drops" "settle"
        "formats" "fields" "choose" "lists" "upload" "toggles" "keys" "scroll" "seek" "masks" "hints" "highlight" "links" "main"
    );
    let mut script = String::from("globalThis.gantry?.handles || (() => {'use strict';\n");
    let mut importing = false;
    for line in modules.iter().flat_map(|module| module.lines()) {
        importing |= line.starts_with("import ");
        if !importing {
            script.push_str(line.strip_prefix("export ").unwrap_or(line).trim_start());
            script.push('\n');
        }
        importing &= !line.ends_with(';');
    }
    script + "})();"
});
