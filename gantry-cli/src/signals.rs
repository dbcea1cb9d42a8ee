//! Ctrl-C and its kin end a run in good order, so that nothing it started is left behind.

use std::io;

use gantry_runtime::CancellationToken;

/// A token that the first signal cancels.
pub fn cancel_on_signal() -> io::Result<CancellationToken> {
    let token = CancellationToken::new();
    cancel_in_turn(vec![token.clone()])?;
    Ok(token)
}

/// Each signal cancels the next of `tokens`, and one more exits at once.
pub fn cancel_in_turn(tokens: Vec<CancellationToken>) -> io::Result<()> {
    let mut next_signal = listen()?;
    tokio::spawn(async move {
        for token in tokens {
            next_signal.recv().await;
            token.cancel();
        }
        next_signal.recv().await;
        std::process::exit(1);
    });
    Ok(())
}

#[cfg(unix)]
fn listen() -> io::Result<tokio::sync::mpsc::UnboundedReceiver<()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (sender, receiver) = tokio::sync::mpsc::unbounded_channel();
    for kind in [
        SignalKind::interrupt(),
        SignalKind::terminate(),
        SignalKind::hangup(),
    ] {
        let (mut signals, sender) = (signal(kind)?, sender.clone());
        tokio::spawn(
            async move { while signals.recv().await.is_some() && sender.send(()).is_ok() {} },
        );
    }
    Ok(receiver)
}

#[cfg(windows)]
fn listen() -> io::Result<tokio::signal::windows::CtrlC> {
    tokio::signal::windows::ctrl_c()
}
