//! The plan of a definition that was loaded at run time. `#[gantry_agent]` generates its twin.

use std::collections::HashMap;
use std::sync::Arc;

use gantry_spec::SourceConfig;

use super::{Environment, Plan};
use crate::{MultiPerception, Perception, StartError, Toolset};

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

                SourceConfig::WebPage(_) => return Err(StartError::MissingFeature("browser")),

                SourceConfig::DesktopScreen(_) | SourceConfig::DesktopAxTree(_) => {
                    return Err(StartError::MissingFeature("desktop"));
                }
            };
            plan.perception = plan.perception.with(name, source);
        }

        // Browser.

        // Desktop and lenses.

        // Shell, files and MCP servers.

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
