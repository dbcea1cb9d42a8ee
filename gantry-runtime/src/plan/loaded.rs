//! The plan of a definition that was loaded at run time. `#[gantry_agent]` generates its twin.

use std::collections::HashMap;
use std::sync::Arc;

use gantry_spec::SourceConfig;

use super::Plan;
use crate::{Environment, MultiPerception, Perception, StartError, Toolset};

#[derive(Default)]
pub(crate) struct LoadedPlan {
    perception: MultiPerception,
    toolsets: Vec<Box<dyn Toolset>>,
}

impl LoadedPlan {
    pub(crate) fn new(
        env: &Environment,
        custom: &HashMap<String, Arc<dyn Perception>>,
    ) -> Result<Self, StartError> {
        let mut plan = Self::default();
        for (name, config) in &env.definition.perception {
            let source: Arc<dyn Perception> = match config {
                SourceConfig::Custom(_) => custom
                    .get(name)
                    .cloned()
                    .ok_or_else(|| StartError::MissingSource(name.clone()))?,

                #[cfg(feature = "browser")]
                SourceConfig::WebPage(config) => {
                    let page = crate::WebPage::new(name, config, env)?;
                    let tools = env.definition.tools.browser.as_ref();
                    if let Some(tools) = tools.filter(|tools| tools.web_page == *name) {
                        let tools = crate::BrowserTools::new(page.clone(), tools, env)?;
                        plan.toolsets.push(Box::new(tools));
                    }
                    Arc::new(page)
                }
                #[cfg(not(feature = "browser"))]
                SourceConfig::WebPage(_) => return Err(StartError::MissingFeature("browser")),

                #[cfg(feature = "desktop")]
                SourceConfig::DesktopScreen(config) => {
                    Arc::new(crate::DesktopScreen::new(name, config, env)?)
                }
                #[cfg(feature = "desktop")]
                SourceConfig::DesktopAxTree(config) => {
                    Arc::new(crate::DesktopAXTree::new(name, config, env)?)
                }
                #[cfg(not(feature = "desktop"))]
                SourceConfig::DesktopScreen(_) | SourceConfig::DesktopAxTree(_) => {
                    return Err(StartError::MissingFeature("desktop"));
                }
            };
            plan.perception = plan.perception.with(name, source);
        }

        #[cfg(feature = "desktop")]
        if let Some(config) = &env.definition.tools.desktop {
            plan.toolsets
                .push(Box::new(crate::DesktopTools::new(config, env)?));
        }
        if let Some(config) = &env.definition.tools.lenses {
            plan.toolsets
                .push(Box::new(crate::LensTools::new(config, env)?));
        }

        if let Some(config) = &env.definition.tools.shell {
            plan.toolsets
                .push(Box::new(crate::ShellTools::new(config, env)?));
        }
        if let Some(config) = &env.definition.tools.files {
            plan.toolsets
                .push(Box::new(crate::FileTools::new(config, env)?));
        }
        #[cfg(feature = "mcp")]
        for (name, config) in &env.definition.tools.mcp {
            plan.toolsets
                .push(Box::new(crate::McpTools::new(name, config, env)?));
        }
        #[cfg(not(feature = "mcp"))]
        if !env.definition.tools.mcp.is_empty() {
            return Err(StartError::MissingFeature("mcp"));
        }

        Ok(plan)
    }
}

impl Plan for LoadedPlan {
    fn perception(&self) -> MultiPerception {
        self.perception.clone()
    }

    fn toolsets(&self) -> Vec<&dyn Toolset> {
        self.toolsets.iter().map(Box::as_ref).collect()
    }
}
