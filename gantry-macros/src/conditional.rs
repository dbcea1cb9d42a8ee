//! Tools and sources under `#[cfg]`.
//!
//! A macro cannot tell whether a condition holds, and the checks depend on which methods exist. So
//! the block is handed back to rustc twice, with the method and without, and rustc expands one.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, ImplItem, Item};

/// The two cases of the first conditional tool or source, each under the attribute `again`.
pub fn cases(item: &Item, again: impl FnOnce() -> Option<TokenStream>) -> Option<TokenStream> {
    let Item::Impl(block) = item else {
        return None;
    };
    let mut with = block.clone();
    let (index, condition) = (with.items.iter_mut().enumerate())
        .find_map(|(index, item)| Some((index, take_condition(item)?)))?;
    let mut without = with.clone();
    without.items.remove(index);
    let again = again()?;
    Some(quote! {
        #[cfg(#condition)] #again #with
        #[cfg(not(#condition))] #again #without
    })
}

fn take_condition(item: &mut ImplItem) -> Option<TokenStream> {
    let ImplItem::Fn(method) = item else {
        return None;
    };
    let find = |name| {
        let is_it = |attribute: &Attribute| attribute.path().is_ident(name);
        method.attrs.iter().position(is_it)
    };
    find("tool").or(find("perception"))?;
    let attribute = method.attrs.remove(find("cfg")?);
    Some(attribute.meta.require_list().ok()?.tokens.to_token_stream())
}
