//! The two desktop sources.

use async_trait::async_trait;
use gantry_desktop::{Screen, Screenshot, Tree, Window};
use gantry_spec::{DesktopAxTreeConfig, DesktopScreenConfig, PerceptionMode, VisionMode};
use tokio::sync::OnceCell;

use super::View;
use crate::{BoxError, Environment, Image, Perception, PerceptionResult, StartError};

/// A screenshot of one monitor.
#[derive(Clone)]
pub struct DesktopScreen {
    name: String,
    view: View,
    screen: Screen,
    /// The screen is searched once for secrets that are on it already.
    searched: OnceCell<()>,
}

impl DesktopScreen {
    /// The source `[perception.NAME]`. It connects to the display when it is first observed.
    pub fn new(
        name: &str,
        config: &DesktopScreenConfig,
        env: &Environment,
    ) -> Result<Self, StartError> {
        if env.perception_mode() == PerceptionMode::Axtree {
            let problem = format!(
                "the source `{name}` is only an image, and this agent is sent none; use a `desktop_ax_tree`"
            );
            return Err(StartError::setup(problem));
        }
        // The runtime would shrink anything larger, and coordinates would no longer be ours.
        let ceiling = match config.vision_mode {
            VisionMode::High => [Image::MAX_SIDE; 2],
            VisionMode::Low => VisionMode::LOW_RESOLUTION,
        };
        let wanted = config.max_resolution.unwrap_or(ceiling);
        let limit = (wanted[0].min(ceiling[0]), wanted[1].min(ceiling[1]));
        let view = View::of(env);
        Ok(Self {
            name: name.to_owned(),
            searched: OnceCell::new(),
            screen: Screen::new(view.desktop.clone(), config.monitor, Some(limit)),
            view,
        })
    }

    /// The latest image that the model was shown, or a new one if it has seen none.
    pub(super) async fn last_seen(&self) -> gantry_desktop::Result<Screenshot> {
        let seen = self.view.seen().screenshots.get(&self.name).cloned();
        match seen {
            Some(screenshot) => Ok(screenshot),
            None => self.screen.capture(None).await,
        }
    }

    /// Takes the image that the model's next coordinates refer to.
    async fn capture(&self, near: Option<&Window>) -> Result<PerceptionResult, BoxError> {
        self.view.recall_masks().await?;
        if !self.view.secrets.is_empty() {
            self.searched
                .get_or_try_init(|| self.view.desktop.mask_existing(&self.view.secrets))
                .await?;
        }
        let screenshot = self.screen.capture(near).await?;
        let (width, height) = screenshot.size;
        let active = screenshot
            .windows
            .focused()
            .map(|window| format!("\nwindow {window} active"));
        let result = PerceptionResult {
            screenshot: Some(Image::new(screenshot.bytes.clone())?),
            size: Some(screenshot.size),
            ..PerceptionResult::text(format!(
                "screenshot {width}x{height}{}",
                active.unwrap_or_default()
            ))
        };
        let mut seen = self.view.seen();
        seen.windows = screenshot.windows.clone();
        seen.screenshots.insert(self.name.clone(), screenshot);
        Ok(result)
    }
}

#[async_trait]
impl Perception for DesktopScreen {
    async fn observe(&self) -> Result<PerceptionResult, BoxError> {
        self.capture(None).await
    }
}

/// The accessibility tree of one application.
#[derive(Clone)]
pub struct DesktopAXTree {
    view: View,
    app_name: Option<String>,
    pub(super) screen: Option<DesktopScreen>,
}

impl DesktopAXTree {
    /// The source `[perception.NAME]`. It connects to the display when it is first observed.
    pub fn new(
        name: &str,
        config: &DesktopAxTreeConfig,
        env: &Environment,
    ) -> Result<Self, StartError> {
        let with_image =
            config.include_screenshot && env.perception_mode() != PerceptionMode::Axtree;
        let screen =
            with_image.then(|| DesktopScreen::new(name, &DesktopScreenConfig::default(), env));
        Ok(Self {
            view: View::of(env),
            app_name: config.app_name.clone(),
            screen: screen.transpose()?,
        })
    }

    /// A window that has just opened may still be filling itself in, so it is read until it stands still.
    async fn read(&self) -> gantry_desktop::Result<Tree> {
        const MOST_REREADS: usize = 3;
        let read = || self.view.desktop.tree(self.app_name.as_deref());
        let mut tree = read().await?;
        let opened = {
            let known = &self.view.seen().windows;
            known.listed().next().is_some() && known.find(&tree.window.identity).is_none()
        };
        for _ in 0..if opened { MOST_REREADS } else { 0 } {
            let earlier = std::mem::replace(&mut tree, read().await?);
            if earlier.text == tree.text {
                break;
            }
        }
        Ok(tree)
    }
}

#[async_trait]
impl Perception for DesktopAXTree {
    async fn observe(&self) -> Result<PerceptionResult, BoxError> {
        self.view.recall_masks().await?;
        let tree = self.read().await?;
        self.view.seen().windows = tree.windows;
        let mut result = match &self.screen {
            Some(screen) => screen.capture(Some(&tree.window)).await?,
            None => PerceptionResult::default(),
        };
        result.tree = Some(tree.text);
        result.metadata.insert(
            PerceptionResult::DOCUMENT.to_owned(),
            tree.window.identity.process_id.to_string(),
        );
        Ok(result)
    }
}
