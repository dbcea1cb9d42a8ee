//! Which documents may be loaded.

use url::Url;

/// The origins that a page, its frames and its popups may load documents from.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Origins {
    only: Option<Vec<String>>,
    opened: Option<String>,
}

impl Origins {
    /// Any `http` or `https` origin, or `only` those listed, where `file://` or `data:` stands for a
    /// whole scheme. A `start` address is open whatever its scheme; a local one opens its folder.
    pub fn new(only: Option<&[String]>, start: Option<&str>) -> Self {
        let origin =
            |text: &String| Url::parse(text).map_or_else(|_| text.clone(), |url| origin_of(&url));
        let start = start.and_then(|start| Url::parse(start).ok());
        let opened = start.and_then(|url| match url.scheme() {
            "http" | "https" => None,
            "file" => url.join("./").ok().map(String::from),
            _ => Some(url.into()),
        });
        Self {
            only: only.map(|list| list.iter().map(origin).collect()),
            opened,
        }
    }

    /// Whether requests have to be stopped and looked at. Chromium itself keeps web pages from
    /// loading local and internal addresses.
    pub(crate) fn restricts(&self) -> bool {
        self.only.is_some() || self.opened.is_some()
    }

    /// Whether `url` may be opened.
    pub fn allows(&self, url: &str) -> bool {
        let Ok(url) = Url::parse(url) else {
            return false;
        };
        let opened = self
            .opened
            .as_ref()
            .is_some_and(|prefix| url.as_str().starts_with(prefix));
        // `..%2f` would climb out of the folder once Chromium decodes it.
        let opened = opened && !url.path().to_ascii_lowercase().contains("%2f");
        match &self.only {
            _ if opened
                || (url.scheme() == "about" && matches!(url.path(), "blank" | "srcdoc")) =>
            {
                true
            }
            Some(list) => {
                let whole_scheme = format!("{}://", url.scheme());
                list.contains(&origin_of(&url)) || list.contains(&whole_scheme)
            }
            None => matches!(url.scheme(), "http" | "https" | "data" | "blob"),
        }
    }

    /// Whether a document that has been loaded may be looked at. One that its parent wrote, or
    /// Chromium's own error page, has no address to judge.
    pub(crate) fn shows(&self, url: &str) -> bool {
        let made_here = ["data:", "blob:null", "chrome-error:", "about:"];
        url.is_empty() || made_here.iter().any(|start| url.starts_with(start)) || self.allows(url)
    }

    pub(crate) fn refusal(&self, url: &str) -> String {
        let url = crate::text::quote_short(url, 200);
        match &self.only {
            Some(list) => format!("{url} is outside allowed_origins ({}).", list.join(", ")),
            None => format!("{url} is not a web address, and allowed_origins does not open it."),
        }
    }
}

fn origin_of(url: &Url) -> String {
    let origin = url.origin();
    if origin.is_tuple() {
        return origin.ascii_serialization();
    }
    format!("{}://{}", url.scheme(), url.host_str().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn by_default_only_the_web_is_open() {
        let origins = Origins::default();
        for url in ["https://a.example/x", "HTTP://b.example", "about:blank"] {
            assert!(origins.allows(url), "{url}");
        }
        for url in [
            "file:///tmp/a",
            " FILE:/tmp/a",
            "chrome://version",
            "about:version",
            "view-source:https://a.example",
            "javascript:1",
        ] {
            assert!(!origins.allows(url), "{url}");
        }
    }

    #[test]
    fn a_list_compares_whole_origins() {
        let origins = Origins::new(Some(&["https://A.example:443/".into()]), None);
        assert!(origins.allows("https://a.example/x?y"));
        assert!(origins.allows("blob:https://a.example/1"));
        for url in [
            "http://a.example",
            "https://a.example:8443",
            "https://a.example.b.example",
            "https://a.example@b.example",
            "data:,x",
        ] {
            assert!(!origins.allows(url), "{url}");
        }
    }

    #[test]
    fn a_local_start_opens_its_folder_and_no_more() {
        let origins = Origins::new(None, Some("file:///site/index.html"));
        assert!(origins.allows("file:///site/more/a.html"));
        for url in [
            "file:///site/../a",
            "file:///site/..%2Fa",
            "file:///site2/a",
        ] {
            assert!(!origins.allows(url), "{url}");
        }
    }

    #[test]
    fn a_list_can_open_a_whole_scheme() {
        let origins = Origins::new(
            Some(&["file://", "data:", "chrome://"].map(Into::into)),
            None,
        );
        for url in ["file:///a", "data:,x", "chrome://version"] {
            assert!(origins.allows(url), "{url}");
        }
        assert!(!origins.allows("https://a.example"));
    }
}
