//! The mouse, keyboard and window tools.

use std::sync::Arc;

use async_trait::async_trait;
use gantry_desktop::{Description, Error, Gesture, Screenshot, Text, Window};
use gantry_spec::catalog::Family;
use gantry_spec::flow::Target;
use gantry_spec::{DesktopToolsConfig, SourceConfig, TargetKind};
use gantry_view::quote;
use serde_json::Value;

use super::arguments::{Input, Keys, Spot};
use super::automatic::{Refusal, Status};
use super::destination::Scene;
use super::{DesktopAXTree, DesktopScreen, View};
use crate::lens::{Action, Guarded, Lenses};
use crate::{
    BoxError, Environment, StartError, ToolContext, ToolError, ToolOutput, ToolSpec, Toolset,
};

/// More untyped text than this is not repeated, since the cap on results would cut off what follows it.
const MAX_REMAINING_CHARS: usize = 8000;

/// Mouse, keyboard and window tools. Every action is guarded, with or without a lens.
pub struct DesktopTools {
    pub(super) view: View,
    /// The `app_name` of each tree whose refs the tools take.
    pub(super) apps: Vec<Option<String>>,
    /// The first source with an image, whose pixels `x` and `y` count.
    primary: Option<DesktopScreen>,
    sources: Vec<String>,
    lenses: Arc<Lenses>,
    lens: Option<String>,
    tools: Vec<ToolSpec>,
}

impl DesktopTools {
    /// The tools of `[tools.desktop]`. They act on what the run's desktop sources last showed.
    pub fn new(config: &DesktopToolsConfig, env: &Environment) -> Result<Self, StartError> {
        let tools = env.tools(Family::Desktop);
        let (mut sources, mut apps, mut primary) = (Vec::new(), Vec::new(), None);
        let listed = |name: &String| config.sources.is_empty() || config.sources.contains(name);
        for (name, source) in env
            .definition
            .perception
            .iter()
            .filter(|(name, _)| listed(name))
        {
            let screen = match source {
                SourceConfig::DesktopScreen(config) => Some(DesktopScreen::new(name, config, env)?),
                SourceConfig::DesktopAxTree(config) => {
                    apps.push(config.app_name.clone());
                    DesktopAXTree::new(name, config, env)?.screen
                }
                _ => continue,
            };
            primary = primary.or(screen);
            sources.push(name.clone());
        }
        Ok(Self {
            view: View::of(env),
            apps,
            primary,
            sources,
            lenses: Lenses::of(env),
            lens: config.lens.clone(),
            tools,
        })
    }

    /// The image that coordinates refer to, if the agent sees any. A flow may act before it has looked.
    pub(super) async fn screenshot(&self) -> Result<Option<Screenshot>, Error> {
        match &self.primary {
            Some(screen) => screen.last_seen().await.map(Some),
            None => Ok(None),
        }
    }

    async fn list_windows(&self) -> Result<String, Error> {
        let stack = self.view.desktop.windows().await?;
        let line = |window: &Window| {
            let states = [
                (" active", window.focused),
                (" modal", window.modal),
                (" minimized", window.hidden),
            ];
            let states: String = states
                .iter()
                .filter(|(_, holds)| *holds)
                .map(|(state, _)| *state)
                .collect();
            format!("window {window} app={}{states}", quote(&window.app))
        };
        let lines: Vec<_> = stack.listed().map(line).collect();
        self.view.seen().windows = stack;
        Ok(if lines.is_empty() {
            "No window is open.".to_owned()
        } else {
            lines.join("\n")
        })
    }

    /// Finds the destination, asks the lenses, and acts. A lens's refusal comes first, since it says more.
    async fn act(
        &self,
        input: Input,
        title: Option<&str>,
        guarded: &mut Guarded<'_>,
    ) -> Result<String, Refusal> {
        let scene = Scene::read(self, title, guarded.target(TargetKind::Window).await).await;
        match input {
            Input::Focus => {
                let window = scene?.window()?;
                self.view.desktop.focus(&window).await?;
                Ok(format!("Focused {window}"))
            }
            Input::Keys { reference, keys } => {
                self.use_keyboard(scene, reference.as_deref(), keys, guarded)
                    .await
            }
            Input::Pointer { spots, gesture } => {
                self.use_pointer(scene, &spots, gesture, guarded).await
            }
        }
    }

    async fn use_keyboard(
        &self,
        scene: Result<Scene<'_>, Refusal>,
        reference: Option<&str>,
        keys: Keys,
        guarded: &mut Guarded<'_>,
    ) -> Result<String, Refusal> {
        let found = async {
            let scene = scene?;
            let (window, element) = scene.for_keys(reference).await?;
            Ok::<_, Refusal>((
                scene.destination(&window, element.is_some()),
                window,
                element,
            ))
        };
        let found = found.await;
        guarded
            .check(&Action::Key(
                found
                    .as_ref()
                    .ok()
                    .map(|(destination, ..)| destination.clone()),
            ))
            .await?;
        let (desktop, (_, window, element)) = (&self.view.desktop, found?);
        if !window.focused {
            desktop.focus(&window).await?;
        }
        let place = element
            .as_ref()
            .map_or_else(|| window.to_string(), ToString::to_string);
        let done = match keys {
            Keys::Press(chord, name) => {
                desktop.press(&window, element.as_ref(), chord).await?;
                format!("Pressed {name} in {place}")
            }
            Keys::Type { text, secrets } => {
                let secrets: Vec<_> = secrets.iter().map(String::as_str).collect();
                let text = Text {
                    content: &text,
                    secrets: &secrets,
                };
                desktop
                    .type_text(&window, element.as_ref(), text)
                    .await
                    .map_err(|error| with_progress(error, text))?;
                format!("Typed into {place}")
            }
        };
        Ok(done)
    }

    /// With two spots, the gesture is a drag from one to the other.
    async fn use_pointer(
        &self,
        scene: Result<Scene<'_>, Refusal>,
        spots: &[Spot],
        gesture: Option<Gesture>,
        guarded: &mut Guarded<'_>,
    ) -> Result<String, Refusal> {
        let (desktop, mut points, mut obstacle) = (&self.view.desktop, Vec::new(), None);
        let has_lens = guarded.has_lens();
        let found = async {
            let (scene, mut aims) = (scene?, Vec::new());
            for spot in spots {
                let (aim, place) = scene.aim(spot).await?;
                points.push((
                    (aim.point.x, aim.point.y),
                    scene.destination(&aim.window, matches!(spot, Spot::Ref(_))),
                ));
                if has_lens {
                    obstacle = obstacle.take().or(desktop
                        .check_aim(&aim)
                        .await
                        .err()
                        .map(|error| error.to_string()));
                }
                aims.push((aim, place));
            }
            scene.check_named(&aims[0].0.window, Status::UnsafeCoordinates)?;
            Ok::<_, Refusal>(aims)
        };
        let found = found.await;
        guarded.check(&Action::Pointer { points, obstacle }).await?;
        let aims = found?;
        let ((aim, place), (end, end_place)) = (&aims[0], &aims[aims.len() - 1]);
        let gesture = gesture.unwrap_or_else(|| Gesture::Drag(Box::new(end.clone())));
        let done = match gesture {
            Gesture::Move => format!("Moved to {place}"),
            Gesture::Click(..) => format!("Clicked {place}"),
            Gesture::Scroll { .. } => format!("Scrolled over {place}"),
            Gesture::Drag(_) => format!("Dragged {place} to {end_place}"),
        };
        desktop.point(aim, gesture).await?;
        Ok(done)
    }
}

/// Says how far typing got. The rest of a secret is never given back.
fn with_progress(error: Error, text: Text<'_>) -> Refusal {
    let Error::Interrupted { typed, .. } = error else {
        return error.into();
    };
    let Refusal {
        status,
        mut failure,
    } = error.into();
    failure = failure.with("typed", typed);
    let remaining: String = text.content.chars().skip(typed).collect();
    if text.secrets.is_empty() && remaining.chars().count() <= MAX_REMAINING_CHARS {
        failure = failure.with("remaining", remaining);
    }
    Refusal { status, failure }
}

#[async_trait]
impl Toolset for DesktopTools {
    async fn tools(&self) -> Result<Vec<ToolSpec>, BoxError> {
        Ok(self.tools.clone())
    }

    async fn call(
        &self,
        name: &str,
        mut arguments: Value,
        context: &ToolContext<'_>,
    ) -> Result<ToolOutput, ToolError> {
        match name {
            "desktop_observe" => return Ok(ToolOutput::whole_view_of(&self.sources)),
            "window_list" => {
                return self
                    .list_windows()
                    .await
                    .map(ToolOutput::text)
                    .map_err(ToolError::new);
            }
            _ => {}
        }
        let mut guarded =
            Guarded::begin(&self.lenses, self.lens.as_deref(), &mut arguments).await?;
        // A misspelt `windowTitle` must not quietly become a click with no window named.
        let tool = self.tools.iter().find(|tool| tool.name == name);
        tool.ok_or_else(|| ToolError::unknown(name))?
            .check_names(&arguments)?;
        let (input, title) = Input::parse(name, arguments, &context.secrets)?;
        let (outcome, automatic) = match self.act(input, title.as_deref(), &mut guarded).await {
            Ok(done) => (Ok(ToolOutput::text(done)), Some(Status::Ok)),
            Err(Refusal { status, failure }) => (Err(failure), status),
        };
        guarded
            .report(
                outcome,
                automatic.map(|status| status.answer(title.as_deref())),
                context.secrets.redactor(),
            )
            .await
    }

    async fn locate(&self, target: &Target) -> Result<String, ToolError> {
        let Target { role, name, within } = target.clone();
        let (wanted, mut found) = (Description { role, name, within }, Vec::new());
        let mut problem = "no source of these tools has a tree".to_owned();
        for app in &self.apps {
            match self.view.desktop.locate(app.as_deref(), &wanted).await {
                Ok(reference) if found.contains(&reference) => {}
                Ok(reference) => found.push(reference),
                Err(error @ Error::NoSingleMatch { count: 2.., .. }) => {
                    return Err(ToolError::new(error));
                }
                Err(error) => problem = error.to_string(),
            }
        }
        match &found[..] {
            [reference] => Ok(reference.clone()),
            [] => Err(ToolError::new(problem)),
            _ => Err(ToolError::new(
                "several applications have such an element; give `within` a part of the window's title",
            )),
        }
    }

    async fn describe(&self, reference: &str) -> Option<Target> {
        let Description { role, name, within } = self.view.desktop.describe(reference).ok()?;
        Some(Target { role, name, within })
    }
}
