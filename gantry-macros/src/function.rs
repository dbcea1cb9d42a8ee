//! A function that becomes a tool or a source: what it looks like, and how it is called.

use gantry_spec::{InputType, RustParam, RustTool};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{
    Attribute, Error, Expr, ExprLit, FnArg, Ident, Lit, Meta, Pat, PatType, ReceiverKind,
    ReturnType, Safety, Signature, Type, TypeParamBound, parse_quote_spanned,
};

pub struct Function {
    pub ident: Ident,
    pub is_destructive: bool,
    doc: String,
    is_async: bool,
    takes_self: bool,
    params: Vec<Param>,
    returns: Span,
    /// It returns `impl Perception`: it makes the source, instead of observing.
    makes_source: bool,
}

struct Param {
    name: String,
    doc: String,
    /// What the argument is read into. A borrowed one is lent from there.
    owned: Type,
    is_borrowed: bool,
}

/// Points errors at the user's token, while lints still know the code for the macro's.
pub fn blame(span: Span) -> Span {
    Span::call_site().located_at(span)
}

impl Function {
    /// Reads a tool, and takes the doc comments off its arguments, where Rust allows none.
    pub fn tool(
        attributes: &[Attribute],
        signature: &mut Signature,
        is_destructive: bool,
        errors: &mut Vec<Error>,
    ) -> Self {
        let function = Self {
            is_destructive,
            ..Self::read(attributes, signature, errors)
        };
        if function.doc.is_empty() {
            let message = "a tool needs a doc comment: it is all that the model is told about it\nhelp: add `/// What this does.` above it";
            errors.push(Error::new(function.ident.span(), message));
        }
        function
    }

    pub fn source(signature: &mut Signature, errors: &mut Vec<Error>) -> Self {
        if let Some(argument) = signature
            .inputs
            .iter()
            .find(|input| matches!(input, FnArg::Typed(_)))
        {
            errors.push(Error::new_spanned(
                argument,
                "a `#[perception]` method takes only `&self`",
            ));
        }
        let function = Self::read(&[], signature, errors);
        if function.makes_source && function.is_async {
            errors.push(Error::new_spanned(signature.asyncness, "a method that makes a source cannot be `async`; start the source when it is first observed"));
        }
        function
    }

    fn read(attributes: &[Attribute], signature: &mut Signature, errors: &mut Vec<Error>) -> Self {
        if let Some(generic) = signature
            .generics
            .params
            .iter()
            .find(|param| !matches!(param, syn::GenericParam::Lifetime(_)))
        {
            errors.push(Error::new_spanned(
                generic,
                "this cannot be generic: its schema needs one type for each argument",
            ));
        }
        if let Safety::Unsafe(keyword) = &signature.safety {
            errors.push(Error::new_spanned(
                keyword,
                "this cannot be `unsafe`: a model upholds no contract",
            ));
        }
        let (mut takes_self, mut params) = (false, Vec::new());
        for input in &mut signature.inputs {
            match input {
                FnArg::Receiver(receiver)
                    if matches!(receiver.kind, ReceiverKind::Reference(_, _, None)) =>
                {
                    takes_self = true
                }
                FnArg::Receiver(receiver) => {
                    errors.push(Error::new_spanned(
                        receiver,
                        "take `&self`: runs share the agent\nhelp: keep what changes in a `Mutex`",
                    ));
                }
                FnArg::Typed(argument) => {
                    params.extend(Param::read(argument).map_err(|error| errors.push(error)))
                }
            }
        }
        let returned = match &signature.output {
            ReturnType::Type(_, ty) => Some(&**ty),
            ReturnType::Default => None,
        };
        let is_perception = |bound: &TypeParamBound| matches!(bound, TypeParamBound::Trait(bound) if bound.path.segments.last().is_some_and(|last| last.ident == "Perception"));
        Self {
            ident: signature.ident.clone(),
            is_destructive: false,
            doc: doc_comment(attributes),
            is_async: signature.asyncness.is_some(),
            takes_self,
            params,
            returns: blame(returned.map_or(signature.ident.span(), Spanned::span)),
            makes_source: matches!(returned, Some(Type::ImplTrait(bounds)) if bounds.bounds.iter().any(is_perception)),
        }
    }

    pub fn name(&self) -> String {
        self.ident.unraw().to_string()
    }

    /// The tool as the checker sees it.
    pub fn outline(&self) -> RustTool {
        RustTool {
            name: self.name(),
            params: Some(self.params.iter().map(Param::outline).collect()),
        }
    }

    /// An expression for the `RustTool`. A method finds its receiver in `__this`.
    pub fn to_tool(&self, runtime: &TokenStream, is_method: bool) -> TokenStream {
        let Self {
            doc,
            is_destructive,
            ..
        } = self;
        let name = self.name();
        let readers: Vec<Ident> = (0..self.params.len())
            .map(|n| format_ident!("__param_{n}"))
            .collect();
        let declarations = self.params.iter().map(
            |Param {
                 name, doc, owned, ..
             }| quote!(__signature.param::<#owned>(#name, #doc)),
        );
        let call = self.call(runtime, is_method, &readers);
        let finish = self.off_the_executor(
            runtime,
            &quote_spanned!(self.returns=> #runtime::__private::Returned(#call).into_output()),
        );
        let share = self.share();
        quote!({
            let mut __signature = #runtime::__private::Signature::default();
            #(let #readers = #declarations;)*
            #share
            __signature.tool(#name, #doc, #is_destructive, move |__arguments| {
                #share
                async move {
                    #(let #readers = #readers.read(&__arguments)?;)*
                    #finish
                }
            })
        })
    }

    /// An expression for the `Arc<dyn Perception>`.
    pub fn to_source(&self, runtime: &TokenStream) -> TokenStream {
        if self.makes_source {
            let (ident, receiver) = (&self.ident, self.takes_self.then(|| quote!(&__this)));
            return quote_spanned!(self.returns=> ::std::sync::Arc::new(Self::#ident(#receiver)));
        }
        let call = self.call(runtime, true, &[]);
        let finish = self.off_the_executor(
            runtime,
            &quote_spanned!(self.returns=> #runtime::__private::observed(#call)),
        );
        let share = self.share();
        quote!({
            #share
            #runtime::__private::RustSource::shared(move || {
                #share
                async move { #finish }
            })
        })
    }

    fn share(&self) -> Option<TokenStream> {
        self.takes_self
            .then(|| quote!(let __this = ::std::sync::Arc::clone(&__this);))
    }

    /// The function's value, having returned early if it failed.
    fn call(&self, runtime: &TokenStream, is_method: bool, values: &[Ident]) -> TokenStream {
        let ident = &self.ident;
        let owner = is_method.then(|| quote!(Self::));
        let receiver = self.takes_self.then(|| quote!(&__this,));
        let borrows = self
            .params
            .iter()
            .map(|param| param.is_borrowed.then(|| quote!(&)));
        let wait = self.is_async.then(|| quote!(.await));
        quote_spanned!(self.returns=> #runtime::__private::Returned(#owner #ident(#receiver #(#borrows #values),*) #wait).into_result()?)
    }

    fn off_the_executor(&self, runtime: &TokenStream, work: &TokenStream) -> TokenStream {
        let traits = quote! {
            #[allow(unused_imports)]
            use #runtime::__private::{Infallible as _, Plain as _};
        };
        if self.is_async {
            quote!(#traits #work)
        } else {
            quote!(#traits #runtime::__private::blocking(move || #work).await)
        }
    }
}

impl Param {
    fn read(argument: &mut PatType) -> Result<Self, Error> {
        let doc = doc_comment(&argument.attrs);
        argument
            .attrs
            .retain(|attribute| !attribute.path().is_ident("doc"));
        let Pat::Ident(pattern) = &*argument.pat else {
            return Err(Error::new_spanned(
                &argument.pat,
                "give this argument a plain name: the model passes it by name",
            ));
        };
        let (owned, is_borrowed) = match ungrouped(&argument.ty) {
            Type::ImplTrait(_) => {
                return Err(Error::new_spanned(
                    &argument.ty,
                    "name a type here: the argument's schema comes from it",
                ));
            }
            Type::Reference(reference) if reference.mutability.is_some() => {
                return Err(Error::new_spanned(
                    reference,
                    "an argument cannot be `&mut`: return what the model should see",
                ));
            }
            Type::Reference(reference) => {
                let span = blame(reference.span());
                let owned = match &*reference.elem {
                    Type::Path(path) if path.path.is_ident("str") => {
                        parse_quote_spanned!(span=> ::std::string::String)
                    }
                    Type::Path(path) if path.path.is_ident("Path") => {
                        parse_quote_spanned!(span=> ::std::path::PathBuf)
                    }
                    Type::Slice(syn::TypeSlice { elem, .. }) => {
                        parse_quote_spanned!(span=> ::std::vec::Vec<#elem>)
                    }
                    other => other.clone(),
                };
                (owned, true)
            }
            other => (other.clone(), false),
        };
        Ok(Self {
            name: pattern.ident.unraw().to_string(),
            doc,
            owned,
            is_borrowed,
        })
    }

    /// What can be told from the type's spelling alone.
    fn outline(&self) -> RustParam {
        let last = match &self.owned {
            Type::Path(path) => path
                .path
                .segments
                .last()
                .map(|segment| segment.ident.to_string()),
            _ => None,
        };
        let ty = match last.as_deref() {
            Some("String") => Some(InputType::String),
            Some("bool") => Some(InputType::Boolean),
            Some("f32" | "f64") => Some(InputType::Number),
            Some(
                "u8" | "u16" | "u32" | "u64" | "usize" | "i8" | "i16" | "i32" | "i64" | "isize",
            ) => Some(InputType::Integer),
            _ => None,
        };
        RustParam {
            name: self.name.clone(),
            required: !matches!(last.as_deref(), Some("Option" | "Value")),
            ty,
        }
    }
}

/// A type that came through a `macro_rules!` is wrapped in an invisible group.
fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungrouped(&group.elem),
        other => other,
    }
}

fn doc_comment(attributes: &[Attribute]) -> String {
    let lines = attributes
        .iter()
        .filter_map(|attribute| match &attribute.meta {
            Meta::NameValue(pair) if pair.path.is_ident("doc") => match &pair.value {
                Expr::Lit(ExprLit {
                    lit: Lit::Str(text),
                    ..
                }) => Some(text.value()),
                _ => None,
            },
            _ => None,
        });
    let lines: Vec<String> = lines
        .map(|line| line.strip_prefix(' ').unwrap_or(&line).to_owned())
        .collect();
    lines.join("\n").trim().to_owned()
}
