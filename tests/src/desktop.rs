//! A private desktop: Xvfb, a D-Bus session and a window manager, ended with everything that was started on it.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use tempfile::TempDir;

use crate::eventually;
use crate::processes::signal;

/// The desktop. Its methods panic when a program is missing.
pub struct TestDesktop {
    folder: TempDir,
    display: String,
    bus: String,
    /// Each leads a process group.
    children: Mutex<Vec<Child>>,
}

/// An application with its window on the screen.
pub struct App {
    /// Its process.
    pub pid: u32,
    /// The X id of its window, as `xdotool` takes it.
    pub window: String,
}

impl TestDesktop {
    /// Starts a desktop with one screen of this size.
    pub fn start(width: u32, height: u32) -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let mut desktop = Self {
            folder,
            display: String::new(),
            bus: String::new(),
            children: Mutex::default(),
        };
        let screen = format!("{width}x{height}x24");
        let server = [
            "-displayfd",
            "1",
            "-nolisten",
            "tcp",
            "-noreset",
            "-screen",
            "0",
            &screen,
        ];
        desktop.display = format!(
            ":{}",
            desktop.first_line(desktop.command("Xvfb").args(server))
        );
        let address = format!("--address=unix:dir={}", desktop.folder().display());
        let session = ["--session", "--nofork", "--print-address", &address];
        desktop.bus = desktop.first_line(desktop.command("dbus-daemon").args(session));
        // The window manager runs this command once it is ready.
        desktop.first_line(desktop.command("openbox").args([
            "--sm-disable",
            "--startup",
            "echo ready",
        ]));
        desktop
    }

    /// A temporary folder: the home and working directory of its programs.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The variables that put a program on this desktop.
    pub fn variables(&self) -> Vec<(&'static str, &OsStr)> {
        let folders = [
            "HOME",
            "XDG_RUNTIME_DIR",
            "XDG_CONFIG_HOME",
            "XDG_DATA_HOME",
        ]
        .map(|name| (name, self.folder().as_os_str()));
        let texts = [
            ("DISPLAY", self.display.as_str()),
            ("DBUS_SESSION_BUS_ADDRESS", &self.bus),
            ("WAYLAND_DISPLAY", ""),
            ("AT_SPI_BUS_ADDRESS", ""),
            ("NO_AT_BRIDGE", "0"),
            ("GSETTINGS_BACKEND", "memory"),
            ("GIO_USE_VFS", "local"),
            ("LC_ALL", "C.UTF-8"),
        ];
        texts
            .into_iter()
            .map(|(name, text)| (name, text.as_ref()))
            .chain(folders)
            .collect()
    }

    /// A command that runs on this desktop.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.envs(self.variables()).current_dir(self.folder());
        command
    }

    /// Starts a program that is ended with the desktop, and gives its process id.
    pub fn spawn(&self, command: &mut Command) -> u32 {
        self.adopt(command.stdout(Stdio::null()), |child| child.id())
    }

    /// Starts an application, and waits until its window has the focus.
    pub fn launch(&self, command: &mut Command) -> App {
        let pid = self.spawn(command);
        let window = eventually(&format!("the window of {command:?}"), || {
            let window = self.xdotool(&["getactivewindow"]);
            (self.xdotool(&["getwindowpid", &window]) == pid.to_string()).then_some(window)
        });
        App { pid, window }
    }

    /// Opens a file of the folder in Mousepad, creating it if need be.
    pub fn open(&self, file: &str) -> App {
        self.open_with(file, &[])
    }

    /// As [`Self::open`], with more environment variables.
    pub fn open_with(&self, file: &str, variables: &[(&str, &str)]) -> App {
        std::fs::File::options()
            .create(true)
            .append(true)
            .open(self.folder().join(file))
            .expect("a file to edit");
        let app = self.launch(
            self.command("mousepad")
                .args(["--disable-server", file])
                .envs(variables.iter().copied()),
        );
        eventually("the file to open", || {
            self.xdotool(&["getwindowname", &app.window])
                .contains(file)
                .then_some(())
        });
        app
    }

    /// Runs `xdotool`, as a person or another program at this desktop, and gives what it printed.
    pub fn xdotool(&self, arguments: &[&str]) -> String {
        let output = self
            .command("xdotool")
            .args(arguments)
            .output()
            .expect("xdotool is installed");
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    /// Gives the focus to an application's window, and waits until it has it.
    pub fn activate(&self, app: &App) {
        self.xdotool(&["windowactivate", "--sync", &app.window]);
    }

    /// Moves the top left corner of an application's window, and waits until it has moved.
    pub fn place(&self, app: &App, x: i32, y: i32) {
        self.xdotool(&[
            "windowmove",
            "--sync",
            &app.window,
            &x.to_string(),
            &y.to_string(),
        ]);
    }

    /// Kills an application, and waits until its window is gone.
    pub fn close(&self, app: &App) {
        app.signal("KILL");
        eventually("the window to close", || {
            self.xdotool(&["getwindowpid", &app.window])
                .is_empty()
                .then_some(())
        });
    }

    fn first_line(&self, command: &mut Command) -> String {
        let line = self.adopt(command.stdout(Stdio::piped()), |child| {
            let mut line = String::new();
            BufReader::new(child.stdout.as_mut()?)
                .read_line(&mut line)
                .ok()?;
            Some(line.trim().to_owned()).filter(|line| !line.is_empty())
        });
        line.unwrap_or_else(|| panic!("{command:?} did not start"))
    }

    fn adopt<T>(&self, command: &mut Command, inspect: impl FnOnce(&mut Child) -> T) -> T {
        let spawned = command
            .stdin(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn();
        let mut child = spawned
            .unwrap_or_else(|error| panic!("{command:?}: {error}; run scripts/install-deps test"));
        let found = inspect(&mut child);
        self.children
            .lock()
            .expect("no panic while starting")
            .push(child);
        found
    }
}

impl App {
    /// Sends it a signal, such as `STOP`.
    pub fn signal(&self, name: &str) {
        signal(name, [self.pid]);
    }
}

impl Drop for TestDesktop {
    fn drop(&mut self) {
        let children = self
            .children
            .get_mut()
            .unwrap_or_else(std::sync::PoisonError::into_inner);
        for (place, child) in children.iter_mut().enumerate().rev() {
            // The X server, which came first, must remove its socket.
            signal(
                if place == 0 { "TERM" } else { "KILL" },
                [format!("-{}", child.id())],
            );
            _ = child.wait();
        }
    }
}
