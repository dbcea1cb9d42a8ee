//! The arguments of the attributes.

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Ident, LitStr, Path, Result, Token, Type, bracketed};

pub struct AgentOptions {
    /// The definition's path, or with `is_inline` its text.
    pub literal: LitStr,
    pub is_inline: bool,
    /// Where rustc shows a mistake in the definition: the path, or the word `toml`.
    pub anchor: Span,
    pub output: Option<Type>,
    pub tools: Vec<Path>,
    pub runtime: Option<TokenStream>,
}

impl Parse for AgentOptions {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let (mut source, mut output, mut tools, mut runtime) = (None, None, None, None);
        if input.peek(LitStr) {
            source = Some((input.parse::<LitStr>()?, None));
            comma(input)?;
        }
        while !input.is_empty() {
            let key = Ident::parse_any(input)?;
            let value = || input.parse::<Token![=]>().map(|_| input);
            let is_repeat = match key.to_string().as_str() {
                "toml" => source
                    .replace((value()?.parse()?, Some(key.span())))
                    .is_some(),
                "output" => output.replace(value()?.parse()?).is_some(),
                "crate" => runtime
                    .replace(value()?.parse::<Path>()?.into_token_stream())
                    .is_some(),
                "tools" => tools.replace(paths(value()?)?).is_some(),
                _ => {
                    return Err(Error::new(
                        key.span(),
                        "expected `toml`, `output`, `tools` or `crate`",
                    ));
                }
            };
            if is_repeat {
                return Err(Error::new(key.span(), "this was already given"));
            }
            comma(input)?;
        }
        let missing = || {
            Error::new(
                input.span(),
                "name the definition: `#[gantry_agent(\"agents/x.toml\")]`",
            )
        };
        let (literal, keyword) = source.ok_or_else(missing)?;
        Ok(Self {
            anchor: keyword.unwrap_or_else(|| literal.span()),
            literal,
            is_inline: keyword.is_some(),
            output,
            tools: tools.unwrap_or_default(),
            runtime,
        })
    }
}

fn paths(input: ParseStream<'_>) -> Result<Vec<Path>> {
    let list;
    bracketed!(list in input);
    Ok(list
        .parse_terminated(Path::parse, Token![,])?
        .into_iter()
        .collect())
}

#[derive(Default)]
pub struct ToolOptions {
    pub is_destructive: bool,
    pub runtime: Option<TokenStream>,
}

impl Parse for ToolOptions {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let mut options = Self::default();
        while !input.is_empty() {
            let key = Ident::parse_any(input)?;
            if key == "destructive" {
                options.is_destructive = true;
            } else if key == "crate" {
                input.parse::<Token![=]>()?;
                options.runtime = Some(input.parse::<Path>()?.into_token_stream());
            } else {
                return Err(Error::new(key.span(), "expected `destructive`"));
            }
            comma(input)?;
        }
        Ok(options)
    }
}

fn comma(input: ParseStream<'_>) -> Result<()> {
    if !input.is_empty() {
        input.parse::<Token![,]>()?;
    }
    Ok(())
}
