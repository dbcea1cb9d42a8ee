//! The agent's `Plan`: a typed field for each source and toolset, and a `match` on tool names.
//!
//! It is the twin of the runtime's loaded plan, and calls the same constructors in the same order.

use gantry_spec::catalog::Family;
use gantry_spec::{Definition, SourceConfig, template};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Ident;

use crate::function::{Function, last_name};
use crate::host::Host;

pub struct Expansion {
    /// The struct and its `impl Plan`.
    pub items: TokenStream,
    /// Statements that build it from `__env` and `__this`.
    pub constructor: TokenStream,
}

struct Field {
    ident: Ident,
    ty: TokenStream,
    value: TokenStream,
    /// For a toolset, the names of its tools that are known while compiling.
    tools: Vec<String>,
}

/// A readable field name where the table's name allows one.
fn field_name(prefix: &str, name: &str, index: usize) -> Ident {
    if template::is_name(name)
        && name == name.to_lowercase()
        && !name.contains("__")
        && !name.starts_with('_')
    {
        format_ident!("{prefix}_{name}")
    } else {
        format_ident!("{prefix}_{index}")
    }
}

pub fn expand(
    definition: &Definition,
    host: &Host,
    free: &[syn::Path],
    runtime: &TokenStream,
) -> Expansion {
    let sources = sources(definition, host, runtime);
    let mut toolsets = builtin_toolsets(definition, runtime);
    toolsets.extend(mcp_toolsets(definition, runtime));
    toolsets.extend(rust_toolset(host, free, runtime));

    let fields = || sources.iter().chain(&toolsets);
    let idents: Vec<&Ident> = fields().map(|field| &field.ident).collect();
    let (types, values) = (
        fields().map(|field| &field.ty),
        fields().map(|field| &field.value),
    );
    let (source_names, source_idents) = (
        definition.perception.keys(),
        sources.iter().map(|field| &field.ident),
    );
    let toolset_idents = toolsets.iter().map(|field| &field.ident);
    let arms = toolsets.iter().filter(|field| !field.tools.is_empty()).map(|Field { ident, tools, .. }| {
        quote!(#(#tools)|* => ::core::option::Option::Some(&self.#ident),)
    });
    let items = quote! {
        struct __Plan {
            #(#idents: #types,)*
        }

        #[automatically_derived]
        impl #runtime::Plan for __Plan {
            fn perception(&self) -> #runtime::MultiPerception {
                let mut perception = #runtime::MultiPerception::new();
                #(perception = perception.with(#source_names, self.#source_idents.clone());)*
                perception
            }

            fn toolsets(&self) -> ::std::vec::Vec<&dyn #runtime::Toolset> {
                ::std::vec![#(&self.#toolset_idents),*]
            }

            fn dispatch(&self, tool: &str) -> ::core::option::Option<&dyn #runtime::Toolset> {
                match tool {
                    #(#arms)*
                    _ => ::core::option::Option::None,
                }
            }
        }
    };
    let constructor = quote! {
        #(let #idents = #values;)*
        ::core::result::Result::Ok(__Plan { #(#idents),* })
    };
    Expansion { items, constructor }
}

fn sources(definition: &Definition, host: &Host, runtime: &TokenStream) -> Vec<Field> {
    let source = |(index, (name, config)): (usize, (&String, &SourceConfig))| {
        let builtin = |ty: TokenStream, variant: TokenStream| {
            let value = quote!(match &__env.definition.perception[#index] {
                #runtime::spec::SourceConfig::#variant(config) => #runtime::#ty::new(#name, config, __env)?,
                _ => ::core::unreachable!(),
            });
            (quote!(#runtime::#ty), value)
        };
        let (ty, value) = match config {
            SourceConfig::WebPage(_) => builtin(quote!(WebPage), quote!(WebPage)),
            SourceConfig::DesktopScreen(_) => builtin(quote!(DesktopScreen), quote!(DesktopScreen)),
            SourceConfig::DesktopAxTree(_) => builtin(quote!(DesktopAXTree), quote!(DesktopAxTree)),
            SourceConfig::Custom(_) => {
                let method = host
                    .sources
                    .iter()
                    .find(|method| method.name() == *name)
                    .map(|method| method.to_source(runtime));
                (
                    quote!(::std::sync::Arc<dyn #runtime::Perception>),
                    quote!(#method),
                )
            }
        };
        Field {
            ident: field_name("source", name, index),
            ty,
            value,
            tools: Vec::new(),
        }
    };
    definition
        .perception
        .iter()
        .enumerate()
        .map(source)
        .collect()
}

fn builtin_toolsets(definition: &Definition, runtime: &TokenStream) -> Vec<Field> {
    let tools = &definition.tools;
    // The very page that is perceived.
    let page = tools
        .browser
        .as_ref()
        .and_then(|browser| definition.perception.get_full(&browser.web_page))
        .map(|(index, name, _)| {
            let page = field_name("source", name, index);
            quote!(#page.clone(),)
        });
    let toolset = |family: Family| {
        let (ty, source) = match family {
            Family::Browser => (quote!(BrowserTools), page.as_ref()),
            Family::Desktop => (quote!(DesktopTools), None),
            Family::Lenses => (quote!(LensTools), None),
            Family::Shell => (quote!(ShellTools), None),
            Family::Files => (quote!(FileTools), None),
            Family::Core => return None,
        };
        let (table, offered) = (
            format_ident!("{}", family.table()?),
            family.tools(definition),
        );
        (!offered.is_empty()).then(|| Field {
            ident: format_ident!("{table}_tools"),
            value: quote!(match &__env.definition.tools.#table {
                ::core::option::Option::Some(config) => #runtime::#ty::new(#source config, __env)?,
                ::core::option::Option::None => ::core::unreachable!(),
            }),
            ty: quote!(#runtime::#ty),
            tools: offered.iter().map(|tool| tool.name.to_owned()).collect(),
        })
    };
    Family::ALL.into_iter().filter_map(toolset).collect()
}

fn mcp_toolsets(definition: &Definition, runtime: &TokenStream) -> impl Iterator<Item = Field> {
    definition.tools.mcp.iter().enumerate().map(move |(index, (name, server))| Field {
        ident: field_name("server", name, index),
        ty: quote!(#runtime::McpTools),
        value: quote!(#runtime::McpTools::new(#name, &__env.definition.tools.mcp[#index], __env)?),
        tools: server.allow.iter().flatten().map(|tool| format!("{}{tool}", server.prefix)).collect(),
    })
}

fn rust_toolset(host: &Host, free: &[syn::Path], runtime: &TokenStream) -> Option<Field> {
    let methods = host.tools.iter().map(|tool| tool.to_tool(runtime, true));
    let free_names: Vec<String> = free.iter().map(last_name).collect();
    let tools: Vec<String> = host
        .tools
        .iter()
        .map(Function::name)
        .chain(free_names.clone())
        .collect();
    (!tools.is_empty()).then(|| Field {
        ident: format_ident!("rust_tools"),
        ty: quote!(#runtime::RustTools),
        value: quote!(#runtime::RustTools::__of(::std::vec![#(#methods,)* #(<#free as #runtime::FreeTool>::__tool().named(#free_names),)*])),
        tools,
    })
}
