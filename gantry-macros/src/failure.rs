//! Diagnostics as rustc's errors and warnings.

use gantry_spec::Diagnostic;
use proc_macro2::{Span, TokenStream};
use quote::quote_spanned;

/// The drawn diagnostic without its first word, which rustc adds itself.
fn text(diagnostic: &Diagnostic) -> String {
    let drawn = diagnostic.to_string();
    let rest = drawn
        .split_once("]: ")
        .map_or(drawn.as_str(), |(_, rest)| rest);
    format!("[{}] {rest}", diagnostic.code)
}

pub fn error(diagnostic: &Diagnostic, span: Span) -> syn::Error {
    syn::Error::new(span, text(diagnostic))
}

/// Stable Rust lets a macro warn only by using something deprecated.
pub fn warning(diagnostic: &Diagnostic, span: Span, lints: &[syn::Attribute]) -> TokenStream {
    let note = text(diagnostic);
    quote_spanned! {span=>
        #(#lints)*
        const _: () = {
            #[deprecated(note = #note)]
            const GANTRY_WARNING: () = ();
            GANTRY_WARNING
        };
    }
}
