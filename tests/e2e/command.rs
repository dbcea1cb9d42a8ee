//! Running the `gantry` command, and judging how it ended.

use std::process::{Command, Output};

use gantry_tests::workbench::Workbench;
use serde_json::Value;

pub const GANTRY: &str = env!("CARGO_BIN_EXE_gantry-under-test");

pub fn workbench() -> Workbench {
    Workbench::new(GANTRY)
}

pub fn gantry(bench: &Workbench, arguments: &[&str]) -> Ran {
    run(bench.gantry().args(arguments))
}

pub fn run(command: &mut Command) -> Ran {
    command.output().unwrap().into()
}

/// A finished command.
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let (stdout, stderr) = (text(output.stdout), text(output.stderr));
        let Some(status) = output.status.code() else {
            panic!("{}\n{stdout}\n{stderr}", output.status);
        };
        Self {
            status,
            stdout,
            stderr,
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "no {text:?} in:\n{}",
            self.stderr
        );
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}
