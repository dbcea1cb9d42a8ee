//! The struct or `impl` block that `#[gantry_agent]` is on.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Attribute, Error, Generics, Ident, ImplItem, ImplItemFn, Item, ItemImpl, Meta, Type};

use crate::function::{Function, blame};
use crate::options::ToolOptions;

/// The annotated item, and the methods that join the agent.
pub struct Host {
    pub ty: TokenStream,
    pub name: Ident,
    pub visibility: TokenStream,
    /// The item's `#[allow]` attributes, which also cover the definition's warnings.
    pub lints: Vec<Attribute>,
    pub tools: Vec<Function>,
    pub sources: Vec<Function>,
}

impl Host {
    /// Reads the item, and takes our attributes off its methods.
    pub fn read(item: &mut Item, errors: &mut Vec<Error>) -> Result<Self, Error> {
        match item {
            Item::Struct(item) => Ok(Self {
                visibility: item.vis.to_token_stream(),
                ..Self::new(&item.ident, &item.ident, &item.generics, &item.attrs)?
            }),
            Item::Impl(block) => {
                let (tools, sources) = methods(block, errors);
                let last = match &*block.self_ty {
                    Type::Path(path) if block.trait_.is_none() => path.path.segments.last(),
                    _ => None,
                };
                let message = "`#[gantry_agent]` goes on a plain `impl Name` block";
                let last = last.ok_or_else(|| Error::new(block.impl_token.span, message))?;
                Ok(Self {
                    tools,
                    sources,
                    ..Self::new(&block.self_ty, &last.ident, &block.generics, &block.attrs)?
                })
            }
            _ => Err(Error::new(
                Span::call_site(),
                "`#[gantry_agent]` goes on a struct or an `impl` block",
            )),
        }
    }

    fn new(
        ty: impl ToTokens,
        name: &Ident,
        generics: &Generics,
        attributes: &[Attribute],
    ) -> Result<Self, Error> {
        if !generics.params.is_empty() {
            return Err(Error::new_spanned(
                generics,
                "an agent cannot be generic\nhelp: keep what varies in a field, as `Box<dyn Trait>`",
            ));
        }
        let is_lint = |attribute: &&Attribute| attribute.path().is_ident("allow");
        Ok(Self {
            ty: ty.into_token_stream(),
            name: name.clone(),
            visibility: quote!(pub),
            lints: attributes.iter().filter(is_lint).cloned().collect(),
            tools: Vec::new(),
            sources: Vec::new(),
        })
    }

    pub fn inputs_name(&self) -> Ident {
        format_ident!("{}Inputs", self.name, span = blame(self.name.span()))
    }

    /// The errors, and stand-ins for what would have been generated. rustc does not report an
    /// import from a module that failed to compile, nor anything about what has that type.
    pub fn stub(&self, errors: impl IntoIterator<Item = Error>) -> TokenStream {
        let (ty, visibility, inputs) = (&self.ty, &self.visibility, self.inputs_name());
        let module = format_ident!("__gantry_{}", self.name);
        let errors = errors.into_iter().map(Error::into_compile_error);
        quote! {
            #[allow(non_snake_case)]
            mod #module {
                #(#errors)*
            }
            #[allow(unused_imports)]
            #visibility use #module::#inputs;

            impl #ty {
                #visibility fn agent(self) -> #inputs {
                    ::core::unreachable!()
                }
            }
        }
    }
}

/// The `#[tool]` methods and the `#[perception]` methods.
fn methods(block: &mut ItemImpl, errors: &mut Vec<Error>) -> (Vec<Function>, Vec<Function>) {
    let (mut tools, mut sources) = (Vec::new(), Vec::new());
    for item in &mut block.items {
        let ImplItem::Fn(ImplItemFn { attrs, sig, .. }) = item else {
            continue;
        };
        if let Some(attribute) = take(attrs, "tool") {
            let options = match attribute.meta {
                Meta::Path(_) => Ok(ToolOptions::default()),
                _ => attribute.parse_args(),
            };
            let options = options
                .map_err(|error| errors.push(error))
                .unwrap_or_default();
            if let Some(runtime) = options.runtime {
                let message = "a method has the `crate` of its `#[gantry_agent]`: give it there";
                errors.push(Error::new_spanned(runtime, message));
            }
            tools.push(Function::tool(attrs, sig, options.is_destructive, errors));
        }
        if let Some(attribute) = take(attrs, "perception") {
            errors.extend(attribute.meta.require_path_only().err());
            sources.push(Function::source(sig, errors));
        }
    }
    (tools, sources)
}

fn take(attributes: &mut Vec<Attribute>, name: &str) -> Option<Attribute> {
    let index = attributes
        .iter()
        .position(|attribute| attribute.path().is_ident(name))?;
    Some(attributes.remove(index))
}
