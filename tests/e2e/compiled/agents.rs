//! Every definition in `agents/` compiles, to exactly what loading it gives. The build script
//! lists them.
#![warn(clippy::pedantic)]

macro_rules! compiles {
    ($name:ident, $path:tt) => {
        mod $name {
            #[gantry_runtime::gantry_agent($path)]
            pub struct Example;

            #[test]
            fn compiles_to_what_loading_gives() {
                let loaded = gantry_spec::check_file($path).unwrap();
                assert_eq!(loaded.warnings, []);
                assert_eq!(Example.agent().engine().definition(), &loaded.definition);
            }
        }
    };
}

/// A definition with Rust tools or sources compiles only together with them.
#[allow(
    unused_macros,
    reason = "which definitions are listed depends on the features"
)]
macro_rules! has_rust_side {
    ($name:ident, $path:tt) => {
        #[test]
        fn $name() {
            let mention = format!("{}\"", $path.trim_start_matches("../"));
            let compiles_it = |source: &std::path::PathBuf| {
                let text = std::fs::read_to_string(source).unwrap();
                text.split("gantry_agent(")
                    .skip(1)
                    .any(|rest| rest.split(")]").next().unwrap().contains(&mention))
            };
            assert!(
                super::files_below(super::repository(), "rs")
                    .iter()
                    .any(compiles_it),
                "nothing compiles {}",
                $path
            );
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/agents.rs"));

// It uses every table, and so every part of the expansion.
#[cfg(feature = "desktop")]
compiles!(
    every_table,
    "../gantry-spec/tests/checker/fixtures/full.toml"
);
