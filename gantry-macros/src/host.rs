//! The struct or `impl` block that `#[gantry_agent]` is on.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Attribute, Error, Ident, ImplItem, Item, Meta, Type};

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
        let (mut tools, mut sources) = (Vec::new(), Vec::new());
        let (ty, name, visibility, generics, attributes) = match item {
            Item::Struct(item) => (
                item.ident.to_token_stream(),
                item.ident.clone(),
                item.vis.to_token_stream(),
                &item.generics,
                &item.attrs,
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
                    &block.attrs,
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
            lints: attributes
                .iter()
                .filter(|attribute| attribute.path().is_ident("allow"))
                .cloned()
                .collect(),
            tools,
            sources,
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

fn take(attributes: &mut Vec<Attribute>, name: &str) -> Option<Attribute> {
    let index = attributes
        .iter()
        .position(|attribute| attribute.path().is_ident(name))?;
    Some(attributes.remove(index))
}
