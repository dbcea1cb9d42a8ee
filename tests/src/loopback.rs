//! An HTTP server on loopback, which blocking code can use too.

use std::net::{Ipv4Addr, TcpListener};

use axum::Router;
use axum::serve::ListenerExt as _;
use tokio::sync::oneshot;

/// Serves on a thread of its own, until it is dropped.
pub struct Loopback {
    /// `http://127.0.0.1:PORT`.
    pub origin: String,
    _stop: oneshot::Sender<()>,
}

impl Loopback {
    /// Serves `routes` on any free port.
    pub fn serve(routes: Router) -> Self {
        Self::on(0, routes).expect("a free port")
    }

    /// Serves `routes` on `port`, which may be taken.
    pub fn on(port: u16, routes: Router) -> std::io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        listener.set_nonblocking(true)?;
        let origin = format!("http://{}", listener.local_addr()?);
        let (stop, stopped) = oneshot::channel();
        let serve = async move {
            let listener = tokio::net::TcpListener::from_std(listener).expect("a listener");
            let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
            tokio::spawn(axum::serve(listener, routes).into_future());
            _ = stopped.await;
        };
        std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build();
            runtime.expect("a runtime").block_on(serve);
        });
        Ok(Self {
            origin,
            _stop: stop,
        })
    }
}
