//! The code that calls a function as a tool or a source.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::Ident;

use super::Function;

impl Function {
    /// An expression for the `RustTool`. A method finds its receiver in `__this`.
    pub fn to_tool(&self, runtime: &TokenStream, is_method: bool) -> TokenStream {
        let (name, doc, is_destructive) = (self.name(), &self.doc, self.is_destructive);
        let readers: Vec<Ident> = (0..self.params.len())
            .map(|n| format_ident!("__param_{n}"))
            .collect();
        let declarations = self.params.iter().map(|param| {
            let (name, doc, owned) = (&param.name, &param.doc, &param.owned);
            quote!(__signature.param::<#owned>(#name, #doc))
        });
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
