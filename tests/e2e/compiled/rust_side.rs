//! Tools, sources, inputs and answers written in Rust. The expansions here must also be clean
//! under clippy's pedantic set.
#![warn(clippy::pedantic)]

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use anyhow::Context as _;
use gantry_runtime::testing::ScriptedModel;
use gantry_runtime::{
    Approval, ApprovalRequest, BoxError, GantryEngine, Job, Perception, PerceptionResult,
    RustTools, ToolOutput, async_trait, gantry_agent, gantry_tool, spec,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

/// Add two numbers.
#[gantry_tool]
fn add(
    /// The first.
    a: i64,
    b: Option<i64>,
) -> i64 {
    a + b.unwrap_or(1)
}

mod danger {
    /// Forget everything.
    #[gantry_runtime::gantry_tool(destructive)]
    pub async fn wipe() {
        tokio::task::yield_now().await;
    }
}
use danger::wipe as erase;

#[derive(Serialize, Deserialize, JsonSchema, Debug, PartialEq)]
struct Order {
    /// As printed on the invoice.
    number: u64,
    parts: Vec<Order>,
}

#[derive(Default)]
struct Support {
    looks: AtomicU32,
    refunds: Arc<Mutex<Vec<u64>>>,
}

type Lookup = Result<Order, String>;

#[gantry_agent(
    toml = r#"
        agent = { name = "support", task = "Help {customer} with {type} orders, urgent: {urgent}, up to {limit}." }
        inputs = { customer = "string", type = "integer", urgent = "boolean", limit = "number" }
        perception.queue.kind = "custom"
    "#,
    output = Order,
    tools = [add, erase]
)]
impl Support {
    /// Look up an order by its number.
    #[tool]
    async fn order(number: u64) -> Lookup {
        tokio::task::yield_now().await;
        if number == 7 {
            Ok(Order {
                number,
                parts: Vec::new(),
            })
        } else {
            Err(format!("no order {number}"))
        }
    }

    /// Pay an order back.
    #[tool(destructive)]
    fn refund(&self, order: &Order, reason: &str, tags: &[String]) -> ToolOutput {
        self.refunds.lock().unwrap().push(order.number);
        ToolOutput::text(format!("refunded for {reason} {tags:?}"))
    }

    /// Read a number.
    #[tool]
    fn parse(text: &str) -> anyhow::Result<String> {
        assert_ne!(text, "crash");
        Ok(format!(
            "it is {}",
            text.parse::<u8>().context("not a number")?
        ))
    }

    #[perception]
    fn queue(&self) -> String {
        format!("looks: {}", self.looks.fetch_add(1, Ordering::Relaxed))
    }
}

fn inputs() -> SupportInputs {
    SupportInputs {
        customer: "Ada".into(),
        r#type: 2,
        urgent: true,
        limit: 9.5,
    }
}

async fn only_refunds(request: ApprovalRequest) -> Approval {
    tokio::task::yield_now().await;
    if request.tool == "refund" {
        Approval::Granted
    } else {
        Approval::Denied("not today".into())
    }
}

#[tokio::test]
async fn tools_of_every_kind_are_called_and_their_failures_go_back_to_the_model() {
    let order = json!({ "number": 7, "parts": [] });
    let model = ScriptedModel::new()
        .call("order", json!({ "number": 8 }))
        .call("order", json!({ "number": "7" }))
        .call("order", json!({}))
        .call("order", json!({ "number": 7 }))
        .call("add", json!({ "a": 1, "c": 2 }))
        .call("add", json!({ "a": 41 }))
        .call("parse", json!({ "text": "x" }))
        .call("parse", json!({ "text": "crash" }))
        .call("parse", json!({ "text": "5" }))
        .call("erase", json!({}))
        .call(
            "refund",
            json!({ "order": order, "reason": "damage", "tags": ["a"] }),
        )
        .answer(r#"{"number": "seven"}"#)
        .answer(order.to_string());
    let support = Support::default();
    let refunds = Arc::clone(&support.refunds);
    let agent = support.agent().model(model.clone()).approver(only_refunds);
    let outcome = tokio::spawn(async move { agent.run(inputs()).await })
        .await
        .unwrap()
        .unwrap();

    assert_eq!(
        outcome.answer,
        Ok(Order {
            number: 7,
            parts: Vec::new()
        })
    );
    assert_eq!(*refunds.lock().unwrap(), [7]);
    let transcript = model.transcript();
    insta::assert_snapshot!(&transcript[transcript.find("## user").unwrap()..]);
}

#[tokio::test]
async fn schemas_come_from_the_types_and_descriptions_from_the_doc_comments() {
    let preview = Support::default()
        .agent()
        .engine()
        .preview(Job::new())
        .await
        .unwrap();
    let own = preview
        .brief
        .tools
        .iter()
        .filter(|tool| spec::catalog::Family::of(&tool.name).is_none());
    insta::assert_snapshot!(serde_json::to_string_pretty(&own.collect::<Vec<_>>()).unwrap());
}

struct Conditional;

#[gantry_agent(toml = "agent = { name = 'conditional', task = 'Say.' }")]
impl Conditional {
    /// Exists.
    #[cfg(test)]
    #[tool]
    fn on() {}

    /// Would need an approver.
    #[cfg(test)]
    #[tool(destructive)]
    #[cfg(not(test))]
    fn off(_order: NoSuchType) {}

    #[cfg(not(test))]
    #[perception]
    fn undeclared() {}
}

#[tokio::test]
async fn a_method_that_cfg_turns_off_is_no_part_of_the_agent() {
    let model = ScriptedModel::new()
        .call("on", json!({}))
        .call("off", json!({}))
        .answer("said");
    let agent = Conditional.agent().model(model.clone());
    assert_eq!(agent.run(()).await.unwrap().answer.unwrap(), "said");
    let transcript = model.transcript();
    assert!(
        transcript.contains("no tool \"off\"; the tools are: on,"),
        "{transcript}"
    );
}

struct Waiter(Mutex<mpsc::Receiver<()>>, Arc<tokio::sync::Notify>);

#[gantry_agent(toml = "agent.name = 'waiter'")]
impl Waiter {
    /// Block until another task speaks.
    #[tool]
    fn block(&self) -> Result<(), mpsc::RecvTimeoutError> {
        self.1.notify_one();
        self.0.lock().unwrap().recv_timeout(Duration::from_secs(30))
    }
}

#[tokio::test(flavor = "current_thread")]
async fn a_sync_tool_leaves_the_executor_free() {
    let ((speak, hear), started) = (mpsc::channel(), Arc::new(tokio::sync::Notify::new()));
    let waiter = Waiter(Mutex::new(hear), Arc::clone(&started));
    tokio::spawn(async move {
        started.notified().await;
        speak.send(())
    });
    let model = ScriptedModel::new()
        .call("block", json!({}))
        .answer("through");
    let outcome = waiter
        .agent()
        .model(model.clone())
        .task("Wait.")
        .run(())
        .await
        .unwrap();
    assert_eq!(outcome.answer.as_deref(), Ok("through"));
    assert!(
        model.transcript().contains("## result\nDone."),
        "{}",
        model.transcript()
    );
}

struct Sensor(Arc<AtomicBool>);

#[async_trait]
impl Perception for Sensor {
    async fn observe(&self) -> Result<PerceptionResult, BoxError> {
        Ok(PerceptionResult::text("21 degrees"))
    }

    async fn close(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[gantry_agent(toml = r#"
    agent = { name = "weather", task = "Look.", output_schema = { type = "integer", minimum = -40 } }
    perception = { inside.kind = "custom", outside.kind = "custom" }
"#)]
impl Sensor {
    #[perception]
    fn inside(&self) -> impl Perception + use<> {
        Self(Arc::clone(&self.0))
    }

    #[perception]
    async fn outside() -> std::io::Result<PerceptionResult> {
        tokio::task::yield_now().await;
        Err(std::io::Error::other("the cable is cut"))
    }
}

#[tokio::test]
async fn a_method_may_make_a_whole_source_which_is_closed() {
    let closed = Arc::new(AtomicBool::new(false));
    let model = ScriptedModel::new().answer("-50").answer("21");
    let outcome = Sensor(Arc::clone(&closed))
        .agent()
        .model(model.clone())
        .run(())
        .await
        .unwrap();
    assert_eq!(outcome.answer, Ok(json!(21)));
    assert!(
        ["21 degrees", "the cable is cut"]
            .iter()
            .all(|seen| model.transcript().contains(seen))
    );
    assert!(closed.load(Ordering::Relaxed));
}

#[tokio::test]
async fn a_free_function_also_serves_a_loaded_definition() {
    let definition = spec::check_text("agent.name = 'adder'", "adder.toml")
        .unwrap()
        .definition;
    let model = ScriptedModel::new()
        .call("add", json!({ "a": 40, "b": 2 }))
        .answer("done");
    let engine = GantryEngine::new(definition).toolset(RustTools::new().with::<add>());
    let _ = engine
        .model(model.clone())
        .run(Job::new().task("Add."))
        .await
        .unwrap();
    assert!(
        model
            .transcript()
            .contains(&format!("## result\n{}", add(40, Some(2))))
    );
}
