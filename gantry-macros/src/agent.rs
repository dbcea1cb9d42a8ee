//! `#[gantry_agent]`: read the item, check the definition, expand.

use std::path::{Path, PathBuf};

use gantry_spec::{
    Accepted, Checker, Definition, Diagnostic, InputType, Program, RustItem, RustTool, Severity,
    Verdict,
};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, Item};

use crate::function::{Function, blame, last_name};
use crate::host::Host;
use crate::options::AgentOptions;
use crate::{conditional, failure, literal, plan, runtime_path};

pub fn expand(arguments: TokenStream, item: TokenStream, folder: &Path) -> TokenStream {
    let mut errors = Vec::new();
    let mut item: Item = match syn::parse2(item.clone()) {
        Ok(item) => item,
        // rustc reports the syntax error itself.
        Err(_) => return item,
    };
    let again = || {
        let options: AgentOptions = syn::parse2(arguments.clone()).ok()?;
        let runtime = runtime_of(&options, folder);
        Some(quote!(#[#runtime::gantry_agent(#arguments)]))
    };
    if let Some(cases) = conditional::cases(&item, again) {
        return cases;
    }
    let host = match Host::read(&mut item, &mut errors) {
        Ok(host) => host,
        Err(error) => {
            return [item.into_token_stream(), error.into_compile_error()]
                .into_iter()
                .collect();
        }
    };
    let options: AgentOptions = match syn::parse2(arguments) {
        Ok(options) => options,
        Err(error) => {
            let stub = host.stub(errors.into_iter().chain([error]));
            return quote!(#item #stub);
        }
    };

    let Verdict { result, files } = check(&options, &host, folder);
    let (accepted, diagnostics) = match result {
        Ok(mut accepted) => {
            let warnings = std::mem::take(&mut accepted.warnings);
            (Some(accepted), warnings)
        }
        Err(refusal) => (None, refusal.0),
    };
    let mut warnings = TokenStream::new();
    for diagnostic in &diagnostics {
        let span = span_of(diagnostic, &options, &host);
        match diagnostic.severity {
            Severity::Error => errors.push(failure::error(diagnostic, span)),
            Severity::Warning => warnings.extend(failure::warning(diagnostic, span, &host.lints)),
        }
    }
    let generated = match accepted.filter(|_| errors.is_empty()) {
        Some(accepted) => gated(&accepted, &options, &host, &runtime_of(&options, folder)),
        None => host.stub(errors),
    };
    // Naming each file makes cargo rebuild the crate when it changes.
    let files = files.iter().map(PathBuf::as_path).filter_map(Path::to_str);
    quote! {
        #item
        #(const _: &[u8] = ::core::include_bytes!(#files);)*
        #warnings
        #generated
    }
}

fn runtime_of(options: &AgentOptions, folder: &Path) -> TokenStream {
    let given = options.runtime.clone();
    given.unwrap_or_else(|| runtime_path::find(folder))
}

fn check(options: &AgentOptions, host: &Host, folder: &Path) -> Verdict {
    let free = options.tools.iter().map(|path| RustTool {
        name: last_name(path),
        params: None,
    });
    let program = Program {
        tools: host
            .tools
            .iter()
            .map(Function::outline)
            .chain(free)
            .collect(),
        sources: host.sources.iter().map(Function::name).collect(),
        has_output: options.output.is_some(),
        is_called: false,
    };
    let checker = Checker {
        folder: Some(folder),
        program: Some(&program),
    };
    let value = options.literal.value();
    if options.is_inline {
        checker.text(&value, Path::new("<inline>"))
    } else {
        checker.file(Path::new(&value))
    }
}

fn span_of(diagnostic: &Diagnostic, options: &AgentOptions, host: &Host) -> Span {
    match diagnostic.item {
        Some(RustItem::Tool(index)) => match index.checked_sub(host.tools.len()) {
            Some(free) => options.tools[free].span(),
            None => host.tools[index].ident.span(),
        },
        Some(RustItem::Source(index)) => host.sources[index].ident.span(),
        Some(RustItem::Output) => options.output.span(),
        None => options.anchor,
    }
}

/// The expansion if every feature that it needs is on, and otherwise an error for each that is off.
fn gated(
    accepted: &Accepted,
    options: &AgentOptions,
    host: &Host,
    runtime: &TokenStream,
) -> TokenStream {
    let mut expansion = generate(accepted, options, host, runtime);
    let mut later_errors = TokenStream::new();
    for (feature, diagnostic) in accepted.features.iter().rev() {
        let gate = format_ident!("__if_{}", feature.name());
        let error = failure::error(diagnostic, options.anchor);
        let stub = host.stub([error.clone()]);
        expansion = quote!(#runtime::#gate! { { #expansion } else { #stub #later_errors } });
        let error = error.into_compile_error();
        later_errors = quote!(#runtime::#gate! { {} else { #error } } #later_errors);
    }
    expansion
}

fn generate(
    accepted: &Accepted,
    options: &AgentOptions,
    host: &Host,
    runtime: &TokenStream,
) -> TokenStream {
    let (definition, Host { ty, visibility, .. }) = (&accepted.definition, host);
    let (inputs_type, inputs) = inputs(definition, host, runtime);
    let output = match &options.output {
        Some(output) => output.to_token_stream(),
        None if definition.agent.output_schema.is_some() => quote!(#runtime::__private::Value),
        None => quote!(::std::string::String),
    };
    let is_typed = options.output.is_some();
    let has_model = !definition.needs_model();
    let has_task = definition.agent.task.is_some() || definition.flow.is_some();
    let needs_approver =
        definition.needs_approver() || host.tools.iter().any(|tool| tool.is_destructive);
    let free = &options.tools;
    let has_approver = if needs_approver {
        quote!(false)
    } else {
        quote!({ true #(& !<#free as #runtime::FreeTool>::DESTRUCTIVE)* })
    };

    let data = literal::checked(definition);
    let plan::Expansion { items, constructor } = plan::expand(definition, host, free, runtime);
    let share = quote_spanned!(blame(host.name.span())=> #runtime::__private::share(self));
    let doc = format!(
        "The agent `{}`, checked while compiling. Supply what it still needs, then `run` it.",
        definition.agent.name.escape_default()
    );
    quote! {
        #inputs

        const _: () = {
            #items

            fn __definition() -> #runtime::spec::Checked {
                #[allow(unused_imports)]
                use #runtime::{__private::{Map, Value, list}, spec::{*, flow::*}};
                #data
            }

            impl #ty {
                #[doc = #doc]
                #[allow(private_interfaces)]
                #visibility fn agent(self) -> #runtime::Agent<#inputs_type, #output, #has_model, #has_approver, #has_task> {
                    let __this = #share;
                    let answer = #runtime::__private::answer::<#output>(#is_typed);
                    #runtime::Agent::__new(__definition(), answer, move |__env| { #constructor })
                }
            }
        };
    }
}

/// The type of the inputs, and its declaration.
fn inputs(
    definition: &Definition,
    host: &Host,
    runtime: &TokenStream,
) -> (TokenStream, TokenStream) {
    if definition.inputs.is_empty() {
        return (quote!(()), TokenStream::new());
    }
    let (visibility, name) = (&host.visibility, host.inputs_name());
    let keys: Vec<&String> = definition.inputs.keys().collect();
    let fields: Vec<Ident> = keys
        .iter()
        .map(|key| Ident::new_raw(key, Span::call_site()))
        .collect();
    let docs = keys.iter().map(|key| format!("The value of `{{{key}}}`."));
    let types = definition.inputs.values().map(|ty| match ty {
        InputType::String => quote!(::std::string::String),
        InputType::Integer => quote!(i64),
        InputType::Number => quote!(f64),
        InputType::Boolean => quote!(bool),
    });
    let doc = format!("The inputs of one run of `{}`.", host.name);
    let declaration = quote! {
        #[doc = #doc]
        #[derive(Clone, Debug, PartialEq)]
        #[allow(non_snake_case)]
        #visibility struct #name {
            #(#[doc = #docs] pub #fields: #types,)*
        }

        #[automatically_derived]
        impl #runtime::Inputs for #name {
            fn into_map(self) -> #runtime::__private::Map<::std::string::String, #runtime::__private::Value> {
                [#((#keys.into(), self.#fields.into())),*].into_iter().collect()
            }
        }
    };
    (name.into_token_stream(), declaration)
}
