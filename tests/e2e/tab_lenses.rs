//! Lenses on real tabs. They need no `desktop` feature.

use axum::response::Html;
use axum::routing::get;
use gantry_runtime::testing::find_ref;
use gantry_runtime::{Content, GantryEngine, Session, spec};
use gantry_tests::loopback::Loopback;
use serde_json::{Value, json};

const SHOP: &str = "<title>Shop</title><button onclick=\"document.title = 'Shop (1)'\">Add</button>
    <button onclick=\"confirm('Sure?')\">Empty</button><input aria-label=Note><a href=/ad target=_blank>Offer</a>";
/// The image never arrives, so the page stays `interactive`.
const SLOW: &str = "<title>Slow</title><button>Go</button><input aria-label=Note><img src=/never>";

struct Browser {
    session: Session,
    site: Loopback,
}

impl Browser {
    /// Keys at the start of `extra` go into `[tools.browser]`.
    async fn open(path: &str, extra: &str) -> Self {
        let site = axum::Router::new()
            .route("/shop", get(async || Html(SHOP)))
            .route("/slow", get(async || Html(SLOW)))
            .route(
                "/ad",
                get(async || Html("<title>Advert</title><button>Buy</button>")),
            )
            .route("/never", get(std::future::pending::<()>));
        let site = Loopback::serve(site);
        let origin = &site.origin;
        let text = format!(
            "[agent]\nname = 'tabs'\n[perception.page]\nkind = 'web_page'\nurl = '{origin}{path}'\n\
             [tools.lenses]\n[tools.browser]\nweb_page = 'page'\n{extra}"
        );
        let definition = spec::check_text(&text, "tabs.toml").unwrap().definition;
        Self {
            session: GantryEngine::new(definition).session().await.unwrap(),
            site,
        }
    }

    /// The first line of the result: JSON where a lens had a say.
    async fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.session.call(tool, arguments).await;
        let text = Content::text_of(&result.content);
        let line = text.lines().next().unwrap_or_default();
        let json = serde_json::from_str(line)
            .unwrap_or_else(|_| json!({ "ok": !result.is_error, "text": line }));
        assert_eq!(json["ok"], !result.is_error, "{text}");
        json
    }

    async fn on(&mut self, tool: &str, role: &str, name: &str, mut arguments: Value) -> Value {
        let view = Content::text_of(&self.session.observe().await);
        arguments["ref"] = find_ref(&view, role, name)
            .unwrap_or_else(|| panic!("{view}"))
            .into();
        self.call(tool, arguments).await
    }

    async fn register(&mut self, wanted: Value) -> Value {
        self.call(
            "perception_register",
            json!({ "name": "tab", "target": { "kind": "browserTab", "match": wanted } }),
        )
        .await
    }
}

#[tokio::test]
async fn a_registered_lens_keeps_actions_on_its_tab_until_that_is_closed() {
    let mut browser = Browser::open("/shop", "").await;
    assert_eq!(
        browser
            .register(json!({ "titleIncludes": "shop", "urlIncludes": "/ad" }))
            .await["code"],
        "TargetNotFound"
    );
    let lens = json!({ "lensId": browser.register(json!({ "titleIncludes": "SHOP", "urlIncludes": "/shop" })).await["lensId"] });
    let added = browser
        .on("browser_click", "button", "Add", lens.clone())
        .await;
    let envelope = &added["post"]["perception"];
    assert_eq!(
        (&envelope["attention"], &envelope["changed"]),
        (&json!("changed"), &json!(["title changed"]))
    );
    let latest = &envelope["latest"]["browser"];
    assert_eq!(
        (&latest["title"], &latest["readyState"]),
        (&json!("Shop (1)"), &json!("complete"))
    );

    assert!(
        browser
            .on("browser_click", "link", "Offer", json!({}))
            .await
            .get("post")
            .is_none(),
        "no lens, no envelope"
    );
    browser
        .call("browser_tab", json!({ "title": "Advert" }))
        .await;
    let stray = browser
        .on("browser_click", "button", "Buy", lens.clone())
        .await;
    assert_eq!(
        (&stray["code"], &stray["guard"]["kind"]),
        (&json!("GuardFailed"), &json!("target.identityStable"))
    );

    browser
        .call("browser_tab", json!({ "title": "Shop", "close": true }))
        .await;
    let closed = browser.call("perception_read", lens).await;
    assert_eq!(
        (&closed["attention"], &closed["rebindSuggestion"]["reason"]),
        (&json!("identity_changed"), &json!("target_missing"))
    );
    assert_eq!(closed["latest"]["browser"]["readyState"], Value::Null);
    browser.session.close().await;
}

#[tokio::test]
async fn a_loading_page_takes_a_click_in_view_and_a_navigation_but_no_keys() {
    let declared = "lens = 'own'\n[lenses.own]\ntarget = { kind = 'browser_tab', match = { title_includes = 'Slow' } }";
    let mut browser = Browser::open("/ad", declared).await;
    assert_eq!(
        browser
            .on("browser_click", "button", "Buy", json!({}))
            .await["code"],
        "TargetNotFound"
    );
    assert_eq!(
        browser
            .call(
                "browser_navigate",
                json!({ "url": format!("{}/slow", browser.site.origin) })
            )
            .await["ok"],
        true
    );
    let typed = browser
        .on("browser_type", "textbox", "Note", json!({ "text": "x" }))
        .await;
    assert_eq!(
        (&typed["code"], &typed["guard"]["reason"]),
        (&json!("GuardFailed"), &json!("readyState is interactive"))
    );
    let clicked = browser.on("browser_click", "button", "Go", json!({})).await;
    assert_eq!(
        clicked["notes"],
        json!(["browser.ready: allowed while readyState is interactive"])
    );
    assert_eq!(
        browser
            .call(
                "browser_navigate",
                json!({ "url": format!("{}/shop", browser.site.origin) })
            )
            .await["ok"],
        true
    );
    // The lens stays with its tab, whatever that now shows.
    assert_eq!(
        browser
            .on("browser_click", "button", "Empty", json!({}))
            .await["ok"],
        true
    );
    assert_eq!(
        browser
            .call("browser_dialog", json!({ "accept": true }))
            .await["ok"],
        true
    );
    assert_eq!(
        browser
            .on("browser_type", "textbox", "Note", json!({ "text": "x" }))
            .await["post"]["perception"]["lens"],
        "perc-1"
    );
    browser.session.close().await;
}
