//! `#[gantry_tool]`.

use std::path::Path;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, ItemFn};

use crate::function::Function;
use crate::options::ToolOptions;
use crate::runtime_path;

pub fn expand(arguments: TokenStream, item: TokenStream, folder: &Path) -> TokenStream {
    let mut item: ItemFn = match syn::parse2(item.clone()) {
        Ok(function) => function,
        Err(error) => {
            let error = Error::new(error.span(), "`#[gantry_tool]` goes on a free function")
                .into_compile_error();
            return quote!(#item #error);
        }
    };
    if let Some(receiver) = item.sig.receiver() {
        let message = "`#[gantry_tool]` is for free functions\nhelp: mark a method `#[tool]`, in an `impl` block with `#[gantry_agent]`";
        let error = Error::new_spanned(receiver, message).into_compile_error();
        return quote!(#item #error);
    }
    let mut errors = Vec::new();
    let options: ToolOptions = syn::parse2(arguments)
        .map_err(|error| errors.push(error))
        .unwrap_or_default();
    let function = Function::tool(
        &item.attrs,
        &mut item.sig,
        options.is_destructive,
        &mut errors,
    );
    let runtime = options
        .runtime
        .unwrap_or_else(|| runtime_path::find(folder));
    // On failure the type is still there, so that its users give no further errors.
    let tool = if errors.is_empty() {
        function.to_tool(&runtime, false)
    } else {
        quote!(::core::unreachable!())
    };
    let errors = errors.into_iter().map(Error::into_compile_error);
    let (visibility, ident, is_destructive) = (&item.vis, &function.ident, function.is_destructive);
    quote! {
        #item
        #(#errors)*

        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        #visibility enum #ident {}

        #[automatically_derived]
        impl #runtime::FreeTool for #ident {
            const DESTRUCTIVE: bool = #is_destructive;

            fn __tool() -> #runtime::__private::RustTool {
                #tool
            }
        }
    }
}
