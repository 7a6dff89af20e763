//! Shell commands that the owner wrote.

use std::path::Path;
use std::time::Duration;

use tokio::process::Command;

use crate::process::{plain_command, run};
use crate::{Finished, Group, Limits};

/// The pipe on standard input closes when Matins dies, however it dies, and then the whole group is killed.
const TETHER: &str = r#"exec 3<&0; ( (read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & )
exec 3<&-; printf %s "$MATINS_INPUT" | "$0" -c "$1""#;
/// Linux passes no variable of over 128 kB.
const LONGEST_INPUT: usize = 100_000;

fn in_shell(folder: Option<&Path>) -> Command {
    let mut command = plain_command(crate::shell());
    command.current_dir(
        folder
            .map(Path::to_owned)
            .or_else(dirs::home_dir)
            .filter(|it| folder.is_some() || it.is_dir())
            .unwrap_or("/".into()),
    );
    command
}

/// The script starts in `folder` or the home folder. It gets `input` on standard input and as `MATINS_INPUT`.
pub async fn run_script(script: &str, folder: Option<&Path>, input: &str, time: Duration) -> std::io::Result<Finished> {
    run_script_with(script, folder, input, time, &[]).await
}

pub async fn run_script_with(
    script: &str,
    folder: Option<&Path>,
    input: &str,
    time: Duration,
    variables: &[(&str, String)],
) -> std::io::Result<Finished> {
    let ((tether, _held), mut command) = (std::io::pipe()?, in_shell(folder));
    command.envs(variables.iter().cloned());
    let input = input[..input.floor_char_boundary(LONGEST_INPUT)].replace('\0', "");
    command.args(["-c", TETHER, crate::shell(), script]).env("MATINS_INPUT", input).stdin(tether);
    run(command, Limits { time, memory: u64::MAX }).await
}

/// For a script that may start a service, or be one. Its output is added to `log`.
pub fn start_script(script: &str, folder: Option<&Path>, log: &Path) -> std::io::Result<Group> {
    log.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    let (log, mut command) = (std::fs::File::options().create(true).append(true).open(log)?, in_shell(folder));
    command.args(["-c", script]).stdout(log.try_clone()?).stderr(log);
    Group::start(command)
}

/// As one word of a shell command.
pub fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}
