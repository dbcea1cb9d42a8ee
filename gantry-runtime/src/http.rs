//! What the model clients and the MCP client share about talking to a server with a key.

use std::error::Error;
use std::time::Duration;

use reqwest::ClientBuilder;
use reqwest::redirect::Policy;
use url::Url;

const MAX_REDIRECTS: usize = 5;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

/// A client for `url` that follows no redirect out of its origin, so neither a key nor a
/// conversation can be led elsewhere.
pub(crate) fn client_for(url: &Url) -> ClientBuilder {
    let origin = url.origin();
    let redirects = Policy::custom(move |attempt| {
        match attempt.url().origin() == origin && attempt.previous().len() <= MAX_REDIRECTS {
            true => attempt.follow(),
            false => attempt.stop(),
        }
    });
    let client = reqwest::Client::builder()
        .user_agent(concat!("gantry/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .redirect(redirects);
    match (gantry_spec::is_loopback(url), url.scheme()) {
        // Loading the system's certificates takes longer than a local request.
        (true, "http") => client.no_proxy().tls_certs_only([]),
        (true, _) => client.no_proxy(),
        (false, _) => client,
    }
}

/// The key in an environment variable, without the line break that pasting often adds.
pub(crate) fn key_from(variable: &str) -> Option<String> {
    let key = std::env::var(variable).ok()?;
    Some(key.trim().to_owned()).filter(|key| !key.is_empty())
}

/// `error` with its causes, since the outermost says only that a request failed.
pub(crate) fn explain(error: &(dyn Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    causes
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(": ")
}
