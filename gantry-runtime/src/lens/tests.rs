//! The rules of lenses, against a window whose readings and events a test sets. Real windows and tabs are used
//! end to end.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use gantry_spec::LensToolsConfig;
use serde_json::json;

use super::envelope::tokens;
use super::*;
use crate::{Environment, ToolOutput};

#[derive(Default)]
struct State {
    values: BTreeMap<Fluent, Value>,
    /// Events arrive during every reading.
    restless: bool,
    moving: bool,
    age: Duration,
}

#[derive(Clone, Default)]
struct Window(Arc<Mutex<State>>);

impl Window {
    fn set(&self, fluent: Fluent, value: Value) {
        self.0.lock().unwrap().values.insert(fluent, value);
    }
}

#[async_trait]
impl Finder for Window {
    async fn find(&self, wanted: &LensMatch) -> Result<Target, String> {
        let target = Target {
            identity: json!(7),
            label: "window:7 (Notes)".into(),
            probe: Box::new(self.clone()),
        };
        (wanted.title_includes.as_deref() == Some("Notes"))
            .then_some(target)
            .ok_or("no window".into())
    }
}

#[async_trait]
impl Probe for Window {
    async fn read(&self, _with_focused_element: bool) -> Vec<(Fluent, Fact)> {
        let state = self.0.lock().unwrap();
        let read_at = Instant::now() - state.age;
        state
            .values
            .iter()
            .map(|(fluent, value)| {
                (
                    *fluent,
                    Fact {
                        value: value.clone(),
                        read_at,
                    },
                )
            })
            .collect()
    }

    fn marks(&self) -> Marks {
        let (state, soon) = (
            self.0.lock().unwrap(),
            Some(Instant::now() + Duration::from_secs(60)),
        );
        let moved = soon.filter(|_| state.moving);
        Marks {
            moved,
            moved_before: moved,
            retitled: soon.filter(|_| state.restless),
            restacked: None,
        }
    }
}

struct Bench {
    window: Window,
    lenses: Arc<Lenses>,
    tools: LensTools,
}

impl Bench {
    fn new(declared: &str) -> Self {
        let text = format!(
            "[agent]\nname = 'a'\n[perception.screen]\nkind = 'desktop_screen'\n[tools.lenses]\n[tools.desktop]\n{declared}"
        );
        let definition = gantry_spec::check_text(&text, "a.toml").unwrap().definition;
        let env = Environment::new(&definition).unwrap();
        let window = Window::default();
        window.0.lock().unwrap().values = BTreeMap::from([
            (Fluent::Exists, json!(true)),
            (Fluent::Title, json!("Notes")),
            (Fluent::Identity, json!(7)),
            (
                Fluent::Rect,
                json!({ "x": 100, "y": 100, "width": 400, "height": 300 }),
            ),
            (Fluent::Foreground, json!(true)),
            (Fluent::ZOrder, json!(0)),
            (Fluent::ModalAbove, json!(false)),
        ]);
        let lenses = Lenses::of(&env);
        lenses.offer(TargetKind::Window, window.clone());
        Self {
            window,
            lenses,
            tools: LensTools::new(&LensToolsConfig {}, &env).unwrap(),
        }
    }

    async fn register(&self, options: Value) -> Result<Value, String> {
        let mut arguments = json!({ "name": "notes", "target": { "kind": "window", "match": { "titleIncludes": "Notes" } } });
        arguments
            .as_object_mut()
            .unwrap()
            .extend(options.as_object().unwrap().clone());
        self.tools
            .answer("perception_register", arguments)
            .await
            .map_err(|error| error.to_string())
    }

    async fn read(&self, id: &str, budget: u32) -> Value {
        self.tools
            .answer(
                "perception_read",
                json!({ "lensId": id, "maxTokens": budget }),
            )
            .await
            .unwrap()
    }

    async fn ids(&self) -> Vec<String> {
        self.lenses
            .list()
            .await
            .iter()
            .map(|lens| lens["lensId"].as_str().unwrap().to_owned())
            .collect()
    }

    async fn act(&self, action: Action) -> Value {
        let mut guarded = Guarded::begin(&self.lenses, None, &mut json!({ "lensId": "perc-1" }))
            .await
            .unwrap();
        let outcome = guarded
            .check(&action)
            .await
            .map(|()| ToolOutput::text("done"));
        let text = match guarded.report(outcome, None, &Default::default()).await {
            Ok(output) => crate::Content::text_of(&output.content),
            Err(error) => error.to_string(),
        };
        serde_json::from_str(&text).unwrap()
    }
}

fn click(points: &[(i32, i32)]) -> Action {
    let reached = Destination {
        identity: json!(7),
        label: "\"Notes\"".into(),
        part_of: Vec::new(),
    };
    Action::Pointer {
        points: points
            .iter()
            .map(|point| (*point, reached.clone()))
            .collect(),
        obstacle: None,
    }
}

#[tokio::test]
async fn every_attention_state_occurs_and_the_first_that_applies_wins() {
    let bench = Bench::new("");
    bench
        .register(json!({ "guards": ["target.identityStable"] }))
        .await
        .unwrap();
    bench.register(json!({})).await.unwrap();
    let attention = async |id| bench.read(id, 500).await["attention"].clone();
    assert_eq!(attention("perc-1").await, "ok");
    bench.window.0.lock().unwrap().age = Duration::from_secs(6);
    assert_eq!(attention("perc-1").await, "stale");
    assert_eq!(
        bench.read("perc-1", 500).await["latest"]["target"]["confidence"],
        0.4
    );
    bench.window.set(Fluent::Title, json!("*Notes"));
    assert_eq!(attention("perc-1").await, "changed");
    bench.window.0.lock().unwrap().age = Duration::ZERO;
    bench.window.0.lock().unwrap().moving = true;
    assert_eq!(attention("perc-1").await, "settling");
    assert_eq!(attention("perc-2").await, "guard_failed");
    bench.window.0.lock().unwrap().restless = true;
    assert_eq!(attention("perc-1").await, "dirty");
    bench.window.set(Fluent::Identity, json!(8));
    let replaced = bench.read("perc-2", 500).await;
    assert_eq!(replaced["attention"], "identity_changed");
    assert_eq!(replaced["rebindSuggestion"]["reason"], "identity_changed");
}

#[tokio::test]
async fn only_the_guards_that_bear_on_an_action_gate_it() {
    let bench = Bench::new("");
    bench.register(json!({})).await.unwrap();
    bench.window.set(Fluent::Foreground, json!(false));
    let typed = bench.act(Action::Key(None)).await;
    assert_eq!(
        (&typed["code"], &typed["guard"]["kind"]),
        (&json!("GuardFailed"), &json!("safe.keyboardTarget"))
    );
    assert_eq!(
        typed["post"]["perception"]["canAct"],
        json!({ "keyboard": false, "mouse": true })
    );
    assert_eq!(
        bench.act(click(&[(100, 100), (500, 400)])).await["ok"],
        true,
        "edges are inside"
    );
    assert_eq!(
        bench.act(click(&[(200, 200), (501, 400)])).await["guard"]["kind"],
        "safe.clickCoordinates"
    );
}

#[tokio::test]
async fn an_old_or_missing_reading_fails_its_guard() {
    let bench = Bench::new("");
    bench.register(json!({})).await.unwrap();
    bench.window.0.lock().unwrap().age = Duration::from_secs(1);
    assert_eq!(bench.act(Action::Key(None)).await["ok"], false);
    bench.window.0.lock().unwrap().age = Duration::ZERO;
    bench.window.set(Fluent::Rect, Value::Null);
    assert_eq!(bench.act(click(&[(200, 200)])).await["ok"], false);
}

#[tokio::test]
async fn focus_on_static_text_stops_keys_only_under_a_critical_lens() {
    for (salience, ok) in [("critical", false), ("normal", true), ("background", true)] {
        let bench = Bench::new("");
        bench.window.set(
            Fluent::FocusedElement,
            json!({ "name": "Ready", "controlType": "text" }),
        );
        bench
            .register(json!({ "salience": salience }))
            .await
            .unwrap();
        assert_eq!(bench.act(Action::Key(None)).await["ok"], ok, "{salience}");
    }
}

#[tokio::test]
async fn an_envelope_sheds_its_parts_in_order() {
    let (mut last, mut seen) = (usize::MAX, Vec::new());
    for budget in (20..=130).rev() {
        let bench = Bench::new("");
        bench
            .register(json!({ "maxEnvelopeTokens": budget }))
            .await
            .unwrap();
        bench.window.set(Fluent::Title, json!("*Notes"));
        bench.window.set(Fluent::ZOrder, json!(1));
        let envelope = bench.act(Action::Look).await["post"]["perception"].take();
        let keys: Vec<_> = envelope["latest"]["target"]
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect();
        let shape = format!("{} {}", envelope["changed"], keys.join(","));
        assert!(
            tokens(&envelope) <= budget || !shape.contains("rect"),
            "{budget}: {envelope}"
        );
        assert!(tokens(&envelope) <= last.saturating_add(1));
        last = tokens(&envelope);
        seen.push(shape);
    }
    seen.dedup();
    assert_eq!(
        seen,
        [
            r#"["title changed","zOrder changed"] exists,title,rect,foreground,zOrder,modalAbove,confidence"#,
            r#"["zOrder changed"] exists,title,rect,foreground,zOrder,modalAbove,confidence"#,
            r#"["zOrder changed"] exists,title,rect,foreground,modalAbove,confidence"#,
            r#"["zOrder changed"] exists,title,rect,foreground,confidence"#,
            r#"["zOrder changed"] exists,title,foreground,confidence"#,
        ]
    );
}

#[tokio::test]
async fn the_seventeenth_lens_evicts_the_least_recently_used_and_never_a_declared_one() {
    let bench = Bench::new(
        "lens = 'own'\n[lenses.own]\ntarget = { kind = 'window', match = { title_includes = 'Notes' } }",
    );
    for _ in 0..15 {
        bench.register(json!({})).await.unwrap();
    }
    bench.read("perc-2", 120).await;
    let before = bench.ids().await;
    let absent = json!({ "target": { "kind": "window", "match": { "titleIncludes": "absent" } } });
    assert!(
        bench
            .register(absent)
            .await
            .unwrap_err()
            .contains("TargetNotFound")
    );
    assert_eq!(bench.ids().await, before);
    assert_eq!(
        bench.register(json!({})).await.unwrap()["lensId"],
        "perc-17"
    );
    let ids = bench.ids().await;
    assert_eq!(
        (ids.len(), &ids[..3]),
        (16, &["perc-1", "perc-2", "perc-4"].map(String::from)[..])
    );
    let forget = async |id| {
        bench
            .tools
            .answer("perception_forget", json!({ "lensId": id }))
            .await
    };
    assert!(forget("perc-1").await.is_err());
    assert_eq!(forget("perc-2").await.unwrap()["removed"], true);
    assert_eq!(forget("perc-2").await.unwrap()["removed"], false);
}

#[tokio::test]
async fn a_bad_registration_is_refused() {
    let bench = Bench::new("");
    let target = |kind, wanted| json!({ "target": { "kind": kind, "match": wanted } });
    for options in [
        json!({ "name": "  " }),
        json!({ "name": "n".repeat(81) }),
        json!({ "maxEnvelopeTokens": 19 }),
        json!({ "maxEnvelopeTokens": 501 }),
        json!({ "guards": ["safe.everything"] }),
        target("window", json!({})),
        target("window", json!({ "titleIncludes": "" })),
        target("browserTab", json!({})),
    ] {
        assert!(bench.register(options.clone()).await.is_err(), "{options}");
    }
    assert!(bench.ids().await.is_empty());
}
