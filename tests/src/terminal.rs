//! A person at a pseudo-terminal, who answers `gantry`'s requests for approval.

use std::io::{self, BufRead as _, BufReader, Write as _};
use std::process::{Command, ExitStatus, Stdio};

const PROMPT_END: &[u8] = b"what to do instead:";

/// Runs `command` under `script`, typing one of `answers` at each prompt. Gives how it ended and
/// all that it showed. A prompt with no answer left meets the end of the input.
pub fn at_terminal<'a>(
    command: &Command,
    answers: impl IntoIterator<Item = &'a str>,
) -> io::Result<(ExitStatus, String)> {
    let mut terminal = under_script(command)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let mut screen = BufReader::new(terminal.stdout.take().expect("its output is piped"));
    let (mut answers, mut shown) = (answers.into_iter(), Vec::new());
    while screen.read_until(b':', &mut shown)? > 0 {
        if shown.ends_with(PROMPT_END) {
            match (answers.next(), &mut terminal.stdin) {
                (Some(answer), Some(keys)) => keys.write_all(answer.as_bytes())?,
                _ => terminal.stdin = None,
            }
        }
    }
    Ok((
        terminal.wait()?,
        String::from_utf8_lossy(&shown).into_owned(),
    ))
}

fn under_script(command: &Command) -> Command {
    let words = [command.get_program()]
        .into_iter()
        .chain(command.get_args());
    let quoted: String = words
        .map(|word| format!(" '{}'", word.to_string_lossy().replace('\'', r"'\''")))
        .collect();
    let mut script = Command::new("script");
    script.args(["-qec", &format!("exec{quoted}"), "/dev/null"]);
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => script.env(name, value),
            None => script.env_remove(name),
        };
    }
    if let Some(folder) = command.get_current_dir() {
        script.current_dir(folder);
    }
    script
}
