//! Expansions, as text.

use std::fs;
use std::path::Path;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::Item;

use crate::{agent, runtime_path, tool};

/// Writes the files into a fresh folder, and expands the agent in `main.rs`.
fn expand_files(files: &[(String, String)]) -> String {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let mut item: syn::ItemImpl =
        syn::parse_str(&fs::read_to_string(folder.path().join("main.rs")).unwrap()).unwrap();
    let arguments = item.attrs.remove(0).parse_args().unwrap();
    let expansion = agent::expand(arguments, item.into_token_stream(), folder.path());
    readable(expansion).replace(folder.path().to_str().unwrap(), "FOLDER")
}

/// Formats an expansion as it is with every feature on.
fn readable(expansion: TokenStream) -> String {
    let mut items = syn::parse2::<syn::File>(expansion).unwrap().items;
    while let Some(Item::Macro(gate)) = items.last()
        && let Some(proc_macro2::TokenTree::Group(body)) =
            gate.mac.tokens.clone().into_iter().next()
    {
        items.pop();
        items.extend(syn::parse2::<syn::File>(body.stream()).unwrap().items);
    }
    prettyplease::unparse(&syn::parse_quote!(#(#items)*))
}

#[test]
fn an_agent_expands_to_data_a_typed_plan_and_a_constructor() {
    let definition = r#"
        agent = { name = "invoices", task = "File those of {month}.", instructions_file = "rules.md" }
        inputs.month = "string"
        perception.app = { kind = "web_page", url = "https://app.example.com" }
        tools.browser.web_page = "app"
        tools.mcp.mail = { command = "mail-server", allow = ["send"] }
    "#;
    let program = quote! {
        #[gantry_agent("agent.toml", output = Total, tools = [sums::add])]
        impl Invoices {
            /// Look up a supplier.
            #[tool]
            async fn supplier(&self, name: &str) -> Result<Supplier, Error> {
                self.db.find(name).await
            }
        }
    };
    let files = [
        ("agent.toml", definition),
        ("rules.md", "Be exact."),
        ("main.rs", &program.to_string()),
    ];
    insta::assert_snapshot!(expand_files(
        &files.map(|(name, text)| (name.into(), text.into()))
    ));
}

#[test]
fn a_free_tool_expands_to_a_type_of_its_name() {
    let function = quote! {
        /// Delete a file.
        pub fn delete(/** Relative to the share. */ path: String) -> std::io::Result<()> {
            std::fs::remove_file(path)
        }
    };
    insta::assert_snapshot!(readable(tool::expand(
        quote!(destructive),
        function,
        Path::new("nowhere")
    )));
}

#[test]
fn what_would_be_ignored_on_a_tool_is_refused() {
    let expand = |method: TokenStream| {
        let (arguments, item) = (
            quote!(toml = "agent.name = 'a'"),
            quote!(impl A { #method }),
        );
        agent::expand(arguments, item, Path::new("nowhere")).to_string()
    };
    let (doc, computed) = (
        quote!(#[doc = "Adds."]),
        quote!(#[doc = concat!("Ad", "ds.")]),
    );
    for (method, error) in [
        (
            quote!(#doc #computed #[tool] fn add() {}),
            "only literal text",
        ),
        (
            quote!(#doc #[tool] fn add(#computed a: u8) {}),
            "only literal text",
        ),
        (
            quote!(#doc #[tool(crate = other)] fn add() {}),
            "give it there",
        ),
    ] {
        let expansion = expand(method);
        assert_eq!(expansion.matches("compile_error").count(), 1, "{expansion}");
        assert!(expansion.contains(error), "{expansion}");
    }
}

#[test]
fn the_manuals_rust_examples_fail_as_they_say_and_their_fixes_are_clean() {
    let has_rust =
        |code: &&gantry_spec::codes::Code| code.failing().iter().any(|(name, _)| name == "main.rs");
    let codes: Vec<_> = gantry_spec::codes::all().filter(has_rust).collect();
    assert!(!codes.is_empty());
    for code in codes {
        let (failing, fixed) = (expand_files(&code.failing()), expand_files(&code.fixed()));
        assert_eq!(failing.matches("compile_error").count(), 1, "{failing}");
        assert!(
            failing.contains(code.id) && failing.contains("include_bytes"),
            "{failing}"
        );
        assert!(
            !fixed.contains("compile_error") && !fixed.contains("deprecated"),
            "{fixed}"
        );
    }
}

#[test]
fn the_runtime_is_found_under_any_name() {
    let root = tempfile::tempdir().unwrap();
    let member = root.path().join("member");
    fs::create_dir(&member).unwrap();
    fs::write(
        root.path().join("Cargo.toml"),
        "workspace.dependencies.shared-name.package = 'gantry-runtime'",
    )
    .unwrap();
    for (manifest, expected) in [
        ("dependencies.gantry-runtime = '0.1'", ":: gantry_runtime"),
        (
            "dev-dependencies.rt = { package = 'gantry-runtime' }",
            ":: rt",
        ),
        (
            "target.'cfg(unix)'.dependencies.rt.package = 'gantry-runtime'",
            ":: rt",
        ),
        (
            "dependencies = { other = '1', shared-name.workspace = true }",
            ":: shared_name",
        ),
        ("", ":: gantry_runtime"),
    ] {
        fs::write(member.join("Cargo.toml"), manifest).unwrap();
        assert_eq!(runtime_path::find(&member).to_string(), expected);
    }
}
