//! The two ways to Chromium: its pipe, and a WebSocket. An empty outgoing message ends either.

use futures_util::{SinkExt, StreamExt};
use reqwest::header::{CONNECTION, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_VERSION, UPGRADE};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use url::Url;

use super::{Connection, text_of};

type Failure = Box<dyn std::error::Error + Send + Sync>;

impl Connection {
    /// Speaks over `--remote-debugging-pipe`, where each message ends in a zero byte.
    pub fn over_pipe(
        from_browser: impl AsyncRead + Unpin + Send + 'static,
        mut to_browser: impl AsyncWrite + Unpin + Send + 'static,
    ) -> Self {
        let (connection, mut queue) = Self::new();
        tokio::spawn(async move {
            while let Some(mut message) = queue.recv().await.filter(|message| !message.is_empty()) {
                message.push('\0');
                if to_browser.write_all(message.as_bytes()).await.is_err() {
                    break;
                }
            }
        });
        let reader = connection.clone();
        tokio::spawn(async move {
            let mut messages = BufReader::with_capacity(1 << 16, from_browser).split(0);
            while let Ok(Some(message)) = messages.next_segment().await {
                reader.receive(&message);
            }
            reader.close();
        });
        connection
    }

    /// Speaks to a running browser, given its `ws:` address or the `http:` one that reveals it.
    pub async fn over_websocket(address: &str) -> Result<Self, Failure> {
        let socket = upgrade(Url::parse(address)?).await?;
        let unlimited = WebSocketConfig::default()
            .max_frame_size(None)
            .max_message_size(None);
        let socket = WebSocketStream::from_raw_socket(socket, Role::Client, Some(unlimited)).await;
        let (mut sink, mut stream) = socket.split();
        let (connection, mut queue) = Self::new();
        tokio::spawn(async move {
            while let Some(message) = queue.recv().await.filter(|message| !message.is_empty()) {
                if sink.send(Message::text(message)).await.is_err() {
                    break;
                }
            }
            drop(sink.close().await);
        });
        let reader = connection.clone();
        tokio::spawn(async move {
            while let Some(Ok(message)) = stream.next().await {
                reader.receive(&message.into_data());
            }
            reader.close();
        });
        Ok(connection)
    }
}

/// Goes through reqwest, which brings TLS and the system's proxy settings.
async fn upgrade(mut url: Url) -> Result<reqwest::Upgraded, Failure> {
    let local = matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
    let client = reqwest::Client::builder().http1_only();
    let client = if local { client.no_proxy() } else { client }.build()?;
    if url.scheme().starts_with("http") {
        url.set_path(&format!(
            "{}/json/version",
            url.path().trim_end_matches('/')
        ));
        let version = client
            .get(url)
            .send()
            .await
            .and_then(reqwest::Response::error_for_status);
        let version: serde_json::Value =
            version.map_err(reqwest::Error::without_url)?.json().await?;
        url = Url::parse(text_of(&version["webSocketDebuggerUrl"]))?;
    }
    let request = client
        .get(url.as_str().replacen("ws", "http", 1))
        .header(CONNECTION, "Upgrade")
        .header(UPGRADE, "websocket")
        .header(SEC_WEBSOCKET_VERSION, "13")
        .header(SEC_WEBSOCKET_KEY, generate_key());
    // The address may carry a token, so errors leave it out.
    let response = request
        .send()
        .await
        .and_then(reqwest::Response::error_for_status);
    Ok(response
        .map_err(reqwest::Error::without_url)?
        .upgrade()
        .await?)
}
