//! Calls into a document's isolated world. None waits for ever, or past a crash or a dialog.

use std::sync::Arc;
use std::time::Duration;

use chromiumoxide_cdp::cdp::browser_protocol::dom::{
    BackendNodeId, DescribeNodeParams, ResolveNodeParams,
};
use chromiumoxide_cdp::cdp::browser_protocol::dom_debugger::GetEventListenersParams;
use chromiumoxide_cdp::cdp::js_protocol::runtime::{
    CallArgument, CallFunctionOnParams, ExecutionContextId, ReleaseObjectGroupParams,
    SerializationOptions, SerializationOptionsSerialization, TerminateExecutionParams,
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until, timeout};

use super::{Page, Ref};
use crate::cdp::{Reply, text_of};
use crate::scene::{Health, World};
use crate::{Error, Result};

/// A page that does not answer in this time is stuck.
const CALL_LIMIT: Duration = Duration::from_secs(8);
/// The same, for a frame that is only being looked at.
pub(super) const FRAME_LIMIT: Duration = Duration::from_secs(3);
/// For a call that only asks whether the page answers.
pub(super) const PROBE_LIMIT: Duration = Duration::from_millis(500);
/// The time for a server to start answering a navigation.
pub(super) const NAVIGATION_LIMIT: Duration = Duration::from_secs(20);
const WHOLE_PAGE_METHODS: [&str; 4] = ["find", "describe", "read", "seek"];
const WHOLE_PAGE_LIMIT: Duration = Duration::from_secs(30);
pub(super) const OBJECT_GROUP: &str = "gantry";

fn function(
    world: &World,
    declaration: &str,
    arguments: Vec<CallArgument>,
) -> CallFunctionOnParams {
    CallFunctionOnParams {
        unique_context_id: Some(world.unique_id.clone()),
        arguments: Some(arguments),
        await_promise: Some(true),
        object_group: Some(OBJECT_GROUP.into()),
        ..CallFunctionOnParams::new(declaration)
    }
}

fn by_value(value: Value) -> CallArgument {
    CallArgument::builder().value(value).build()
}

/// What the function returned, unless it threw.
pub(super) fn returned(mut answer: Value) -> Result<Value> {
    if let Some(thrown) = answer.get("exceptionDetails") {
        let description = thrown["exception"]["description"]
            .as_str()
            .unwrap_or(text_of(&thrown["text"]));
        return Err(Error::Protocol(crate::text::quote_short(description, 400)));
    }
    Ok(answer["result"].take())
}

/// Opens the envelope that `call` in main.js makes.
fn opened<T: DeserializeOwned>(mut envelope: Value) -> Result<T> {
    if let Some(refusal) = envelope.get("refusal") {
        let patience = Duration::from_millis(refusal["patience"].as_u64().unwrap_or(0));
        return Err(Error::Refused {
            message: text_of(&refusal["message"]).to_owned(),
            patience,
        });
    }
    Ok(serde_json::from_value(envelope["value"].take())?)
}

fn envelope(answer: Value) -> Result<Value> {
    Ok(serde_json::from_str(text_of(&returned(answer)?["value"]))?)
}

impl Page {
    fn send_call(&self, world: &World, method: &str, numbers: Value, args: Value) -> Reply {
        self.scene.connection.send_numbered(&world.session, |id| {
            let arguments = vec![by_value(json!([method, numbers, args, id]))];
            function(world, "(a) => gantry.call(...a)", arguments)
        })
    }

    /// Starts a method that gives out no refs. Its answer can be awaited with [`Page::answer`].
    pub(super) fn tell(&self, world: &World, method: &str, args: Value) -> Reply {
        self.send_call(world, method, Value::Null, args)
    }

    pub(super) async fn answer<T: DeserializeOwned>(
        &self,
        world: &World,
        reply: Reply,
    ) -> Result<T> {
        opened(envelope(self.wait(world, reply).await?)?)
    }

    /// Calls a method of main.js.
    pub(super) async fn ask<T: DeserializeOwned>(
        &self,
        world: &Arc<World>,
        method: &str,
        args: Value,
    ) -> Result<T> {
        let _turn = self.refs.turn.lock().await;
        let asked = self.ask_in_turn(world, method, args).await?;
        opened(asked)
    }

    async fn ask_in_turn(&self, world: &Arc<World>, method: &str, args: Value) -> Result<Value> {
        let alive = WHOLE_PAGE_METHODS
            .contains(&method)
            .then(|| self.tell(world, "status", json!([])));
        let reply = self.send_call(world, method, json!(self.refs.offer(world)), args);
        let mut limit = CALL_LIMIT;
        if let Some(alive) = alive {
            // Once the page has shown that it answers, the time that follows is our own.
            self.wait(world, alive).await?;
            limit = WHOLE_PAGE_LIMIT;
        }
        let envelope = envelope(self.wait_up_to(limit, world, reply).await?)?;
        self.refs
            .record(world, envelope["next"].as_u64().unwrap_or(0));
        Ok(envelope)
    }

    /// As [`Page::ask`], for a method that scans the page and changes nothing. If the scan passed
    /// closed shadow roots that the hook never saw, it is made again with them opened.
    pub(super) async fn look<T: DeserializeOwned>(
        &self,
        world: &Arc<World>,
        method: &str,
        args: Value,
    ) -> Result<T> {
        const MOST_NESTING: usize = 8;
        self.scene.check_origin(world)?;
        let _turn = self.refs.turn.lock().await;
        let mut envelope = self.ask_in_turn(world, method, args.clone()).await?;
        if envelope["unheard"] == true {
            self.catch_up_on_listeners(world).await?;
            envelope = self.ask_in_turn(world, method, args.clone()).await?;
        }
        for _ in 0..MOST_NESTING {
            if envelope["suspects"] != true || !self.open_closed_roots(world).await? {
                break;
            }
            envelope = self.ask_in_turn(world, method, args.clone()).await?;
        }
        opened(envelope)
    }

    /// Returns whether there were any.
    async fn open_closed_roots(&self, world: &World) -> Result<bool> {
        let shallow = SerializationOptions {
            additional_parameters: Some(json!({ "maxNodeDepth": 0, "includeShadowTree": "none" })),
            ..SerializationOptions::new(SerializationOptionsSerialization::Deep)
        };
        let call = CallFunctionOnParams {
            serialization_options: Some(shallow),
            ..function(world, "() => gantry.handles.suspects()", Vec::new())
        };
        let suspects = returned(self.command(world, call).await?)?;
        let suspects = suspects["deepSerializedValue"]["value"]
            .as_array()
            .into_iter()
            .flatten();
        let roots = suspects.map(|suspect| &suspect["value"]["shadowRoot"]["value"]);
        let roots: Vec<_> = roots
            .filter_map(|root| root["backendNodeId"].as_i64())
            .collect();
        self.adopt(world, roots.clone()).await;
        Ok(!roots.is_empty())
    }

    async fn catch_up_on_listeners(&self, world: &World) -> Result<()> {
        const PRESSES: [&str; 4] = ["click", "dblclick", "mousedown", "pointerdown"];
        drop(self.tell(world, "caughtUp", json!([])));
        let document = self.handle(world, "document", Ref(0)).await?;
        let everywhere = GetEventListenersParams {
            depth: Some(-1),
            pierce: Some(true),
            ..GetEventListenersParams::new(document)
        };
        let listed = self.command(world, everywhere).await?;
        let presses = listed["listeners"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|listener| PRESSES.contains(&text_of(&listener["type"])));
        let nodes: Vec<_> = presses
            .filter_map(|listener| listener["backendNodeId"].as_i64())
            .collect();
        self.adopt(world, nodes).await;
        Ok(())
    }

    /// Hands the page script closed shadow roots, or elements with listeners, that only Chromium knew of.
    async fn adopt(&self, world: &World, nodes: Vec<i64>) {
        let adopt = |node| async move {
            self.ask_about::<()>(
                world,
                "adopt",
                &self.resolve(world, node).await?,
                Value::Null,
            )
            .await
        };
        // One that has left the page meanwhile does not matter.
        futures_util::future::join_all(nodes.into_iter().map(adopt)).await;
        self.release_handles(world);
    }

    /// A handle on a node, in our world.
    pub(super) async fn resolve(&self, world: &World, node: i64) -> Result<String> {
        let resolve = ResolveNodeParams::builder()
            .backend_node_id(BackendNodeId::new(node))
            .execution_context_id(ExecutionContextId::new(world.context_id))
            .object_group(OBJECT_GROUP);
        Ok(text_of(&self.command(world, resolve.build()).await?["object"]["objectId"]).to_owned())
    }

    /// A handle on what a function of `handles` in main.js returns for `target`.
    pub(super) async fn handle(&self, world: &World, name: &str, target: Ref) -> Result<String> {
        let call = function(
            world,
            "([name, id]) => gantry.handles[name](id)",
            vec![by_value(json!([name, target]))],
        );
        Ok(text_of(&returned(self.command(world, call).await?)?["objectId"]).to_owned())
    }

    pub(super) fn release_handles(&self, world: &World) {
        self.scene
            .connection
            .post(&world.session, ReleaseObjectGroupParams::new(OBJECT_GROUP));
    }

    /// Calls a method whose first argument is a handle.
    pub(super) async fn ask_about<T: DeserializeOwned>(
        &self,
        world: &World,
        method: &str,
        handle: &str,
        more: Value,
    ) -> Result<T> {
        let arguments = vec![
            by_value(json!([method, more])),
            CallArgument::builder().object_id(handle.to_owned()).build(),
        ];
        let call = function(
            world,
            "([method, more], node) => gantry.call(method, null, [node, more])",
            arguments,
        );
        opened(envelope(self.command(world, call).await?)?)
    }

    pub(super) async fn command<C: chromiumoxide_types::Command>(
        &self,
        world: &World,
        command: C,
    ) -> Result<Value> {
        self.wait(world, self.scene.connection.send(&world.session, command))
            .await
    }

    /// The world of the document inside the frame element `owner`, if it has one.
    pub(super) async fn child_world(
        &self,
        parent: &Arc<World>,
        owner: Ref,
    ) -> Result<Option<Arc<World>>> {
        let is_owned = |frame: &&crate::scene::Frame| {
            frame
                .owner
                .as_ref()
                .is_some_and(|(world, id)| *id == owner.0 && Arc::ptr_eq(world, parent))
        };
        let known = self
            .scene
            .state()
            .tab(&parent.tab)
            .and_then(|tab| Some(tab.frames.values().find(is_owned)?.world.clone()));
        if let Some(world) = known {
            return Ok(world);
        }
        let element = self.handle(parent, "element", owner).await?;
        let described = self
            .command(
                parent,
                DescribeNodeParams::builder()
                    .object_id(element)
                    .depth(0)
                    .build(),
            )
            .await?;
        self.release_handles(parent);
        let mut state = self.scene.state();
        let frame = state
            .tab_mut(&parent.tab)
            .and_then(|tab| tab.frames.get_mut(text_of(&described["node"]["frameId"])));
        Ok(frame.and_then(|frame| {
            frame.owner = Some((parent.clone(), owner.0));
            frame.world.clone()
        }))
    }

    /// Awaits a reply from the world's tab.
    pub(super) async fn wait(&self, world: &World, reply: Reply) -> Result<Value> {
        self.wait_up_to(CALL_LIMIT, world, reply).await
    }

    async fn wait_up_to(&self, limit: Duration, world: &World, mut reply: Reply) -> Result<Value> {
        let mut deadline = Instant::now() + limit;
        loop {
            let error = tokio::select! {
                biased;
                answer = &mut reply => match answer {
                    Err(error) => error,
                    answer => return answer,
                },
                obstacle = self.scene.when(|state| state.obstacle(&world.tab)) => obstacle,
                dialog = self.held_up_by_dialog(world) => dialog,
                () = sleep_until(deadline) => {
                    // Chromium holds calls back while it waits for a server.
                    let navigation = self.scene.state().tab(&world.tab).and_then(|tab| tab.main()?.navigation);
                    match navigation.filter(|navigation| navigation.started).map(|navigation| navigation.since + NAVIGATION_LIMIT) {
                        Some(later) if later > deadline => {
                            deadline = later;
                            continue;
                        }
                        Some(_) => self.overdue(&world.tab),
                        None => self.unstick(world).await,
                    }
                }
            };
            if error == Error::Crashed {
                self.set_health(&world.tab, Health::Dead);
            }
            return Err(error);
        }
    }

    /// Stops waiting for a tab's document. The request stays open: sending it again may do a thing twice.
    pub(super) fn overdue(&self, tab: &str) -> Error {
        let mut state = self.scene.state();
        let main = state
            .tab_mut(tab)
            .and_then(|tab| tab.frames.get_mut(&tab.id));
        let Some(navigation) = main.and_then(|main| main.navigation.as_mut()) else {
            return Error::Failed(
                "The tab does not answer. It may show a dialog from before Gantry attached, which a person has to close.".into(),
            );
        };
        navigation.overdue = true;
        Error::Overdue
    }

    /// Ends the running script. A page that sticks again is given up, and opened afresh.
    async fn unstick(&self, world: &World) -> Error {
        // A promise that has not settled holds nothing up.
        let probe = timeout(PROBE_LIMIT, self.tell(world, "status", json!([])));
        if matches!(probe.await, Ok(Ok(_))) {
            return Error::Failed("No result came in time, though the page still responds.".into());
        }
        self.scene
            .connection
            .post(&world.session, TerminateExecutionParams::default());
        let answers = timeout(FRAME_LIMIT, self.tell(world, "status", json!([])))
            .await
            .is_ok();
        let first_time = self
            .scene
            .state()
            .tab(&world.tab)
            .is_some_and(|tab| tab.health == Health::Sound);
        self.set_health(
            &world.tab,
            if answers && first_time {
                Health::Shaken
            } else {
                Health::Dead
            },
        );
        Error::Hung
    }

    fn set_health(&self, tab: &str, health: Health) {
        if let Some(tab) = self.scene.state().tab_mut(tab) {
            tab.health = health;
        }
    }
}
