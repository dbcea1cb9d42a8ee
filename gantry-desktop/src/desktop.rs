//! The handle on the desktop, and its windows.

use std::{
    sync::{Arc, Mutex, Weak},
    thread::sleep,
    time::{Duration, Instant},
};

use crate::{
    Activity, Error, Result, Stack, Window, lock,
    platform::{Accessibility, Display},
    tree::Refs,
};

/// How long an application may take to answer before it counts as frozen.
pub(crate) const PATIENCE: Duration = Duration::from_secs(5);
/// The pause between two looks at something that is about to happen.
pub(crate) const POLL: Duration = Duration::from_millis(5);
/// Windows have settled when none has opened, closed or moved for this long: a little over two frames.
const QUIET: Duration = Duration::from_millis(40);
/// The longest wait for windows to settle, or for the window manager to move the focus.
const SETTLE_LIMIT: Duration = Duration::from_secs(2);

/// The desktop of this process. It connects on first use, and again after the connection was lost.
#[derive(Clone)]
pub struct Desktop(pub(crate) Arc<Shared>);

#[derive(Default)]
pub(crate) struct Shared {
    display: Mutex<Option<Arc<Display>>>,
    pub(crate) accessibility: Accessibility,
    pub(crate) refs: Mutex<Refs>,
}

impl Desktop {
    /// All handles that are alive at once share their connections and refs, so a ref means one element everywhere.
    pub fn shared() -> Self {
        static SHARED: Mutex<Weak<Shared>> = Mutex::new(Weak::new());
        let mut slot = lock(&SHARED);
        let shared = slot.upgrade().unwrap_or_default();
        *slot = Arc::downgrade(&shared);
        Self(shared)
    }

    /// All windows, as they are now.
    pub async fn windows(&self) -> Result<Stack> {
        self.with_display(Display::stack).await
    }

    /// What the window system has announced about `window`. Changes of title count from the first call on.
    pub fn activity(&self, window: &Window) -> Activity {
        let display = lock(&self.0.display).clone();
        display
            .map(|display| display.activity(window))
            .unwrap_or_default()
    }

    /// Brings `window` to the front and gives it the keyboard focus.
    pub async fn focus(&self, window: &Window) -> Result<()> {
        let window = window.clone();
        self.with_display(move |display| {
            let stack = display.stack()?;
            let current = stack.current(&window)?;
            stack.check_unblocked(current)?;
            display.activate(current)?;
            let started = Instant::now();
            while let Err(error) = display.stack()?.check_keys_reach(&window) {
                if started.elapsed() > SETTLE_LIMIT {
                    return Err(error);
                }
                sleep(POLL);
            }
            settle(display, &window)
        })
        .await
    }

    /// Runs `work` off the async threads.
    pub(crate) async fn with_display<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Display) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let shared = Arc::clone(&self.0);
        blocking(move || {
            let connected = lock(&shared.display).clone();
            let display = match connected {
                Some(display) => display,
                None => {
                    let display = Arc::new(Display::connect()?);
                    Arc::clone(lock(&shared.display).get_or_insert(display))
                }
            };
            let result = work(&display);
            if matches!(result, Err(Error::NoDisplay(_))) {
                *lock(&shared.display) = None;
            }
            result
        })
        .await
    }
}

pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|error| Error::Platform(error.to_string()))?
}

/// Fails if the application would only queue an input, to act on it at some unknown time.
pub(crate) fn check_responding(display: &Display, window: &Window) -> Result<()> {
    if display.caught_up(window)? {
        Ok(())
    } else {
        Err(Error::Frozen(window.to_string()))
    }
}

/// Waits until `window` has handled the input sent so far.
pub(crate) fn confirm(display: &Display, window: &Window) -> Result<()> {
    if display.caught_up(window)? {
        Ok(())
    } else {
        Err(Error::Unconfirmed(window.to_string()))
    }
}

/// Waits until `window` has handled its input, and what that opened or closed is in place.
pub(crate) fn settle(display: &Display, window: &Window) -> Result<()> {
    confirm(display, window)?;
    sleep(QUIET);
    await_quiet(display);
    // A dialog that has just appeared has yet to draw itself.
    let stack = display.stack()?;
    match stack
        .focused()
        .filter(|focused| focused.same_process(window))
    {
        Some(focused) => confirm(display, focused),
        None => Ok(()),
    }
}

/// Waits while windows are opening or closing.
pub(crate) fn await_quiet(display: &Display) {
    let started = Instant::now();
    while started.elapsed() < SETTLE_LIMIT
        && display
            .last_change()
            .is_some_and(|change| change.elapsed() < QUIET)
    {
        sleep(POLL);
    }
}

/// Repeats `attempt` for a moment while input is grabbed, as it is whenever the window manager handles a click.
pub(crate) fn past_brief_grabs<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    const BRIEF: Duration = Duration::from_millis(300);
    let started = Instant::now();
    loop {
        match attempt() {
            Err(Error::Grabbed(_)) if started.elapsed() < BRIEF => sleep(POLL),
            result => return result,
        }
    }
}
