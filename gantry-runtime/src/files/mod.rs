//! Tools that read and change files, and cannot leave their workspace.

mod change;
mod read;
mod workspace;

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use gantry_spec::FilesConfig;
use gantry_spec::catalog::Family;
use serde_json::Value;
use tokio::sync::OnceCell;

use crate::{
    BoxError, Environment, Protected, StartError, ToolContext, ToolError, ToolOutput, ToolSpec,
    Toolset, parse_arguments, protection,
};
use workspace::Workspace;

/// The tools of `[tools.files]`.
pub struct FileTools {
    root: PathBuf,
    read_only: bool,
    protected: Protected,
    pages: read::Pages,
    specs: Vec<ToolSpec>,
    workspace: OnceCell<Arc<Workspace>>,
}

impl FileTools {
    /// Checks that the workspace is a folder.
    pub fn new(config: &FilesConfig, env: &Environment) -> Result<Self, StartError> {
        Ok(Self {
            root: protection::workspace("files", &config.workspace)?,
            read_only: config.read_only,
            protected: env.protected.clone(),
            pages: read::Pages {
                secrets: env.secrets.clone(),
                max_bytes: env.definition.agent.max_result_chars,
            },
            specs: env.tools(Family::Files),
            workspace: OnceCell::new(),
        })
    }

    async fn workspace(&self) -> Result<Arc<Workspace>, BoxError> {
        let open = || async {
            let (root, protected, read_only) =
                (self.root.clone(), self.protected.clone(), self.read_only);
            let opened =
                tokio::task::spawn_blocking(move || Workspace::open(root, &protected, read_only));
            Ok::<_, BoxError>(Arc::new(opened.await??))
        };
        self.workspace.get_or_try_init(open).await.cloned()
    }
}

#[async_trait]
impl Toolset for FileTools {
    async fn tools(&self) -> Result<Vec<ToolSpec>, BoxError> {
        self.workspace().await?;
        Ok(self.specs.clone())
    }

    async fn call(
        &self,
        name: &str,
        arguments: Value,
        _: &ToolContext<'_>,
    ) -> Result<ToolOutput, ToolError> {
        let workspace = self.workspace().await.map_err(ToolError::new)?;
        let (name, pages) = (name.to_owned(), self.pages.clone());
        let work = move || match name.as_str() {
            "file_read" => pages.read(&workspace, parse_arguments(arguments)?),
            "file_list" => pages.list(&workspace, parse_arguments(arguments)?),
            "file_write" => change::write(&workspace, parse_arguments(arguments)?),
            "file_edit" => change::edit(&workspace, parse_arguments(arguments)?),
            "file_delete" => change::delete(&workspace, parse_arguments(arguments)?),
            _ => Err(ToolError::unknown(&name)),
        };
        tokio::task::spawn_blocking(work)
            .await
            .map_err(ToolError::new)?
    }
}
