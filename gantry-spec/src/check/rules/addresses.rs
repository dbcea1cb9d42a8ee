//! URLs and origins.

use url::{Host, Url};

use super::Context;
use crate::check::tree::Place;
use crate::check::words::{clip, code, either};
use crate::codes;

pub const WEB: &[&str] = &["http", "https"];
/// Schemes with no origin of their own, which `allowed_origins` can open.
pub const LOCAL: &[&str] = &["file", "chrome", "about", "data"];

impl Context<'_> {
    /// The URL at `place`, if it is well formed and has one of `schemes`.
    pub(super) fn url(&mut self, place: Place<'_>, text: &str, schemes: &[&str]) -> Option<Url> {
        self.without_password(place, text)?;
        let cause = match Url::parse(text) {
            Ok(url) if schemes.contains(&url.scheme()) => {
                return Some(url).filter(|_| !place.is_broken());
            }
            Err(error) if text.contains("://") => error.to_string(),
            _ => format!(
                "it must start with {}",
                either(schemes.iter().take(3).copied())
            ),
        };
        let finding = codes::MALFORMED_URL.at(
            place.value(),
            format!("{} is not a usable URL: {cause}", code(text)),
        );
        self.add(finding.help(format!("write it in full, as in `\"{}\"`", completed(text))));
        None
    }

    /// The origin at `place` as [`origin_of`] spells it, if it is well formed. `local` admits
    /// `file://` and its like.
    pub(super) fn origin(&mut self, place: Place<'_>, text: &str, local: bool) -> Option<String> {
        self.without_password(place, text)?;
        let (cause, fixed) = match Url::parse(text) {
            _ if text.contains('*') => (
                "wildcards are not supported",
                "https://app.example.com".into(),
            ),
            Ok(url) if WEB.contains(&url.scheme()) || (local && LOCAL.contains(&url.scheme())) => {
                let has_more =
                    url.query().or(url.fragment()).is_some() || !url.username().is_empty();
                if matches!(url.path(), "" | "/") && !has_more {
                    return Some(origin_of(&url));
                }
                (
                    "an origin is only a scheme, a host and a port",
                    origin_of(&url),
                )
            }
            _ => (
                "it needs `http://` or `https://` and a host",
                completed(text),
            ),
        };
        let finding = codes::MALFORMED_URL.at(
            place.value(),
            format!("{} is not an origin: {cause}", code(text)),
        );
        self.add(finding.help(format!("write it as in `\"{}\"`", clip(&fixed))));
        None
    }

    /// Refuses a password before anything else is said of an address, which would repeat it.
    fn without_password(&mut self, place: Place<'_>, text: &str) -> Option<()> {
        if !has_password(text) {
            return Some(());
        }
        let finding = codes::KEY_IN_FILE.at(place.value(), "this URL holds a password");
        self.add(finding.help("take it out of the URL, and keep it in an environment variable"));
        None
    }

    /// Refuses to send the key in `variable` to `url` unencrypted, unless it stays on this machine.
    pub(super) fn key_in_transit(
        &mut self,
        url: &Url,
        place: Place<'_>,
        variable: &str,
        named_at: Place<'_>,
    ) {
        if url.scheme() == "http" && !is_loopback(url) {
            let host = url.host_str().unwrap_or_default();
            let finding = codes::KEY_OVER_HTTP.at(
                place.value(),
                format!(
                    "the key in {} would be sent to {} over plain HTTP",
                    code(variable),
                    code(host)
                ),
            );
            self.add(
                finding
                    .label("not encrypted")
                    .and(&named_at, "the key")
                    .help("use `https://`, or reach the server through a tunnel on `localhost`"),
            );
        }
    }
}

pub fn origin_of(url: &Url) -> String {
    if WEB.contains(&url.scheme()) {
        url.origin().ascii_serialization()
    } else {
        format!("{}://{}", url.scheme(), url.host_str().unwrap_or_default())
    }
}

/// Whether `user:password@` stands before the host, even in an address that is malformed.
fn has_password(text: &str) -> bool {
    match Url::parse(text) {
        Ok(url) if url.has_host() || LOCAL.contains(&url.scheme()) => url.password().is_some(),
        _ => {
            let rest = text.split_once("://").map_or(text, |(_, rest)| rest);
            let user = rest.rsplit_once('@').map_or("", |(user, _)| user);
            // In `localhost:3000/@ada`, what follows the colon is a port and a path.
            let is_port = |(port, _): (&str, &str)| port.parse::<u16>().is_ok();
            user.split_once(':')
                .is_some_and(|(_, after)| !after.split_once('/').is_some_and(is_port))
        }
    }
}

/// Whether the host is this machine.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// What an address that lacks a good scheme probably means.
fn completed(text: &str) -> String {
    let rest = text.split_once("://").map_or(text, |(_, rest)| rest);
    match Url::parse(&format!("https://{rest}")) {
        Ok(url) if is_loopback(&url) => clip(&format!("http://{rest}")),
        Ok(_) => clip(&format!("https://{rest}")),
        Err(_) => "https://example.com".into(),
    }
}
