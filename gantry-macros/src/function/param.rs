//! An argument of a tool.

use gantry_spec::{InputType, RustParam};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, Pat, PatType, Type, parse_quote_spanned};

use super::{blame, doc_comment, last_name};

pub struct Param {
    pub name: String,
    pub doc: String,
    /// What the argument is read into. A borrowed one is lent from there.
    pub owned: Type,
    pub is_borrowed: bool,
}

impl Param {
    pub fn read(argument: &mut PatType) -> Result<Self, Error> {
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
            doc: doc?,
            owned,
            is_borrowed,
        })
    }

    /// What can be told from the type's spelling alone.
    pub fn outline(&self) -> RustParam {
        let last = match &self.owned {
            Type::Path(path) => Some(last_name(&path.path)),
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
