//! A function that becomes a tool or a source, as its signature describes it.

mod expand;
mod param;

use gantry_spec::RustTool;
use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{
    Attribute, Error, Expr, ExprLit, FnArg, Ident, Lit, Meta, ReceiverKind, ReturnType, Safety,
    Signature, Type, TypeParamBound,
};

use self::param::Param;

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
        let mut function = Self::read(signature, errors);
        function.is_destructive = is_destructive;
        match doc_comment(attributes) {
            Ok(doc) if doc.is_empty() => errors.push(Error::new(
                function.ident.span(),
                "a tool needs a doc comment: it is all that the model is told about it\n\
                 help: add `/// What this does.` above it",
            )),
            Ok(doc) => function.doc = doc,
            Err(error) => errors.push(error),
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
        let function = Self::read(signature, errors);
        if function.makes_source && function.is_async {
            let message = "a method that makes a source cannot be `async`; \
                start the source when it is first observed";
            errors.push(Error::new_spanned(signature.asyncness, message));
        }
        function
    }

    fn read(signature: &mut Signature, errors: &mut Vec<Error>) -> Self {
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
        Self {
            ident: signature.ident.clone(),
            is_destructive: false,
            doc: String::new(),
            is_async: signature.asyncness.is_some(),
            takes_self,
            params,
            returns: blame(returned.map_or(signature.ident.span(), Spanned::span)),
            makes_source: returned.is_some_and(is_impl_perception),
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
}

fn is_impl_perception(ty: &Type) -> bool {
    let Type::ImplTrait(ty) = ty else {
        return false;
    };
    ty.bounds.iter().any(|bound| match bound {
        TypeParamBound::Trait(bound) => last_name(&bound.path) == "Perception",
        _ => false,
    })
}

/// The last segment of a path: the name under which a listed function is offered.
pub fn last_name(path: &syn::Path) -> String {
    let last = path.segments.last();
    last.map(|last| last.ident.unraw().to_string())
        .unwrap_or_default()
}

fn doc_comment(attributes: &[Attribute]) -> Result<String, Error> {
    let mut lines = Vec::new();
    for attribute in attributes.iter().filter(|one| one.path().is_ident("doc")) {
        let Meta::NameValue(pair) = &attribute.meta else {
            continue;
        };
        let Expr::Lit(ExprLit {
            lit: Lit::Str(text),
            ..
        }) = &pair.value
        else {
            let message = "write this out as a `///` comment: the model is told only literal text";
            return Err(Error::new_spanned(&pair.value, message));
        };
        let line = text.value();
        lines.push(line.strip_prefix(' ').unwrap_or(&line).to_owned());
    }
    Ok(lines.join("\n").trim().to_owned())
}
