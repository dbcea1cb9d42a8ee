//! Reaching a server, over a child's pipes or streamable HTTP, and letting go of it.

use std::time::Duration;

use gantry_spec::McpConfig;
use rmcp::RoleClient;
use rmcp::model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, RunningService, serve_client_with_lifecycle,
};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use tokio::task::JoinHandle;
use url::Url;

use crate::process::{self, Piped, Tether};
use crate::{BoxError, http, protection};

/// How long a server has to exit once its input is closed.
const GRACE: Duration = Duration::from_secs(2);

type Service = RunningService<RoleClient, ClientConfig>;

pub(super) struct Connection {
    pub service: Service,
    child: Option<Child>,
}

struct Child {
    tether: Tether,
    stderr: JoinHandle<String>,
}

pub(super) struct Failed {
    pub cause: BoxError,
    pub stderr: String,
}

impl Connection {
    /// Starts with the handshake that most servers know, since some exit at any other. A server
    /// that answers it with an error may speak only the newer protocol, which has none.
    pub async fn open(
        config: &McpConfig,
        token: Option<&str>,
        timeout: Duration,
    ) -> Result<Self, Failed> {
        let failed =
            match Self::attempt(config, token, timeout, ClientLifecycleMode::Initialize).await {
                Ok(connection) => return Ok(connection),
                Err(failed) => failed,
            };
        let was_answered = match failed.cause.downcast_ref() {
            Some(ClientInitializeError::JsonRpcError(_)) => true,
            Some(ClientInitializeError::TransportError { .. }) => config.url.is_some(),
            _ => false,
        };
        if !was_answered {
            return Err(failed);
        }
        let newer = ClientLifecycleMode::Discover {
            preferred_versions: vec![ProtocolVersion::LATEST],
        };
        Self::attempt(config, token, timeout, newer)
            .await
            .map_err(|_| failed)
    }

    async fn attempt(
        config: &McpConfig,
        token: Option<&str>,
        timeout: Duration,
        lifecycle: ClientLifecycleMode,
    ) -> Result<Self, Failed> {
        let mut child = None;
        let connecting = connect(config, token, lifecycle, &mut child);
        let cause = match tokio::time::timeout(timeout, connecting).await {
            Ok(Ok(service)) => return Ok(Self { service, child }),
            Ok(Err(cause)) => cause,
            Err(_) => {
                format!("no answer within {timeout:?} (raise `timeout` if it is slow)").into()
            }
        };
        Err(Failed {
            cause,
            stderr: end(child).await,
        })
    }

    /// Ends the session and the server's processes, and gives the end of its standard error.
    pub async fn close(mut self) -> String {
        let _ = self.service.close_with_timeout(GRACE).await;
        end(self.child).await
    }
}

async fn connect(
    config: &McpConfig,
    token: Option<&str>,
    lifecycle: ClientLifecycleMode,
    child: &mut Option<Child>,
) -> Result<Service, BoxError> {
    let us = Implementation::new("gantry", env!("CARGO_PKG_VERSION"));
    let us = ClientConfig::new(ClientCapabilities::default(), us);
    if let Some(url) = &config.url {
        let mut settings = StreamableHttpClientTransportConfig::with_uri(url.as_str());
        settings.auth_header = token.map(str::to_owned);
        let client = http::client_for(&Url::parse(url)?).build()?;
        let transport = StreamableHttpClientTransport::with_client(client, settings);
        return Ok(serve_client_with_lifecycle(us, transport, lifecycle).await?);
    }
    let mut command = process::command(
        config
            .command
            .as_ref()
            .ok_or("it has no `command` or `url`")?,
    );
    command.args(&config.args);
    if let Some(folder) = config.cwd.as_deref().map(protection::absolute) {
        if !folder.is_dir() {
            return Err(format!("its `cwd`, {}, is not a folder", folder.display()).into());
        }
        command.current_dir(folder);
    }
    let mut variables = process::clean_variables(true);
    variables.extend(process::declared_variables(&config.pass_env, &config.env));
    let Piped {
        tether,
        stdin,
        stdout,
        stderr,
    } = process::spawn(command, &variables)?;
    *child = Some(Child {
        tether,
        stderr: tokio::spawn(process::last_words(stderr)),
    });
    Ok(serve_client_with_lifecycle(us, (stdout, stdin), lifecycle).await?)
}

async fn end(child: Option<Child>) -> String {
    let Some(Child { tether, stderr }) = child else {
        return String::new();
    };
    tether.end(GRACE).await;
    tokio::time::timeout(GRACE, stderr)
        .await
        .ok()
        .and_then(Result::ok)
        .unwrap_or_default()
}
