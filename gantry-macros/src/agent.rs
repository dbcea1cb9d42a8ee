//! `#[gantry_agent]`: read the item, check the definition, expand.

use std::path::{Path, PathBuf};

use gantry_spec::{
    Accepted, Checker, Definition, Diagnostic, InputType, Program, RustItem, RustTool, Severity,
    Verdict,
};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Ident, ImplItem, Item, Meta, Type};

use crate::function::{Function, blame};
use crate::options::{AgentOptions, ToolOptions};
use crate::{failure, literal, plan, runtime_path};

/// The annotated item, and the methods that join the agent.
pub struct Host {
    ty: TokenStream,
    name: Ident,
    visibility: TokenStream,
    pub tools: Vec<Function>,
    pub sources: Vec<Function>,
}

pub fn expand(arguments: TokenStream, item: TokenStream, folder: &Path) -> TokenStream {
    let mut errors = Vec::new();
    let mut item: Item = match syn::parse2(item.clone()) {
        Ok(item) => item,
        // rustc reports the syntax error itself.
        Err(_) => return item,
    };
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
            Severity::Warning => warnings.extend(failure::warning(diagnostic, span)),
        }
    }
    let generated = match accepted.filter(|_| errors.is_empty()) {
        Some(accepted) => {
            let runtime = options
                .runtime
                .clone()
                .unwrap_or_else(|| runtime_path::find(folder));
            gated(&accepted, &options, &host, &runtime)
        }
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

pub fn tool_name(path: &syn::Path) -> String {
    path.segments
        .last()
        .map(|last| last.ident.unraw().to_string())
        .unwrap_or_default()
}

fn check(options: &AgentOptions, host: &Host, folder: &Path) -> Verdict {
    let free = options.tools.iter().map(|path| RustTool {
        name: tool_name(path),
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
        None => options.literal.span(),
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
        let error = failure::error(diagnostic, options.literal.span());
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
                    #runtime::Agent::<_, #output, _, _, _>::__new(__definition(), #is_typed, move |__env| { #constructor })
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

impl Host {
    /// Reads the item, and takes our attributes off its methods.
    fn read(item: &mut Item, errors: &mut Vec<Error>) -> Result<Self, Error> {
        let (mut tools, mut sources) = (Vec::new(), Vec::new());
        let (ty, name, visibility, generics) = match item {
            Item::Struct(item) => (
                item.ident.to_token_stream(),
                item.ident.clone(),
                item.vis.to_token_stream(),
                &item.generics,
            ),
            Item::Impl(block) => {
                for method in &mut block.items {
                    let ImplItem::Fn(method) = method else {
                        continue;
                    };
                    if let Some(attribute) = take(&mut method.attrs, "tool") {
                        let options = match attribute.meta {
                            Meta::Path(_) => ToolOptions::default(),
                            _ => attribute
                                .parse_args()
                                .map_err(|error| errors.push(error))
                                .unwrap_or_default(),
                        };
                        tools.push(Function::tool(
                            &method.attrs,
                            &mut method.sig,
                            options.is_destructive,
                            errors,
                        ));
                    }
                    if let Some(attribute) = take(&mut method.attrs, "perception") {
                        errors.extend(attribute.meta.require_path_only().err());
                        sources.push(Function::source(&mut method.sig, errors));
                    }
                }
                let last = match &*block.self_ty {
                    Type::Path(path) if block.trait_.is_none() => path.path.segments.last(),
                    _ => None,
                };
                let last = last.ok_or_else(|| {
                    Error::new(
                        block.impl_token.span,
                        "`#[gantry_agent]` goes on a plain `impl Name` block",
                    )
                })?;
                (
                    block.self_ty.to_token_stream(),
                    last.ident.clone(),
                    quote!(pub),
                    &block.generics,
                )
            }
            _ => {
                return Err(Error::new(
                    Span::call_site(),
                    "`#[gantry_agent]` goes on a struct or an `impl` block",
                ));
            }
        };
        if !generics.params.is_empty() {
            return Err(Error::new_spanned(
                generics,
                "an agent cannot be generic\nhelp: keep what varies in a field, as `Box<dyn Trait>`",
            ));
        }
        Ok(Self {
            ty,
            name,
            visibility,
            tools,
            sources,
        })
    }

    fn inputs_name(&self) -> Ident {
        format_ident!("{}Inputs", self.name, span = blame(self.name.span()))
    }

    /// The errors, and stand-ins for what would have been generated. The first error stands where
    /// a type belongs, and rustc says nothing more about whatever has that type.
    fn stub(&self, errors: impl IntoIterator<Item = Error>) -> TokenStream {
        let (ty, visibility, inputs) = (&self.ty, &self.visibility, self.inputs_name());
        let mut errors = errors.into_iter().flatten().map(Error::into_compile_error);
        let first = errors.next();
        quote! {
            #visibility type #inputs = #first;
            #(#errors)*

            impl #ty {
                #visibility fn agent(self) -> #inputs {
                    ::core::unreachable!()
                }
            }
        }
    }
}

fn take(attributes: &mut Vec<Attribute>, name: &str) -> Option<Attribute> {
    let index = attributes
        .iter()
        .position(|attribute| attribute.path().is_ident(name))?;
    Some(attributes.remove(index))
}
