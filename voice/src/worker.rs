//! The child process, where sound is decoded and the models run.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use matins_host::Workers;
use serde::{Deserialize, Serialize};

use crate::audio::Sound;
use crate::convert::Checkpoint;
use crate::piper::Script;
use crate::problem::{Problem, of_model};
use crate::whisper::{Heard, Whisper};
use crate::{HEARING_RATE, Hints, Recording, SPEAKING_RATE, audio, pauses};

/// The command that calls [`work`].
pub const VOICE_WORKER: &str = "voice-worker";
/// For how long a worker, and so its model, outlasts its last task.
pub(crate) const IDLE: Duration = Duration::from_secs(120);
const PATIENCE: Duration = Duration::from_secs(10 * 60);

#[derive(Serialize, Deserialize)]
pub(crate) enum Task {
    /// The file that goes with it, into pieces of speech.
    Cut,
    /// The same whole, for playing.
    Decode,
    Convert(Checkpoint, PathBuf),
    /// With no samples, it only loads the model.
    Hear(PathBuf, Hints, Vec<i16>),
    Speak(Script),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Product {
    Recording(Recording),
    Sound(Vec<i16>),
    Heard(Heard),
    Nothing,
}

pub(crate) async fn ask(workers: &Workers, task: Task, bytes: &[u8]) -> Result<Product, Problem> {
    workers.ask(&task, bytes, PATIENCE).await?
}

/// Answers its parent until that has gone.
pub fn work() -> anyhow::Result<()> {
    // Chat goes first.
    matins_host::yield_to_others();
    let mut loaded = Loaded::default();
    matins_host::serve_parent(u64::MAX, move |task, bytes| loaded.carry_out(task, bytes))
}

#[derive(Default)]
struct Loaded {
    whisper: Option<(PathBuf, Whisper)>,
    piper: Option<(PathBuf, rten::Model)>,
}

impl Loaded {
    fn carry_out(&mut self, task: Task, bytes: Vec<u8>) -> Result<Product, Problem> {
        let decode = |rate| std::panic::catch_unwind(|| audio::decode(bytes, rate)).unwrap_or(Err(Problem::Damaged));
        Ok(match task {
            Task::Cut => {
                let Sound { samples, has_gap } = decode(HEARING_RATE)?;
                let seconds = samples.len() / HEARING_RATE;
                Product::Recording(Recording { pieces: pauses::pieces(&samples), seconds, has_gap })
            }
            Task::Decode => Product::Sound(decode(SPEAKING_RATE)?.samples),
            Task::Convert(checkpoint, to) => checkpoint.convert(&to).map(|()| Product::Nothing).map_err(of_model)?,
            Task::Hear(model, hints, samples) => match kept(&mut self.whisper, &model, Whisper::load)? {
                _ if samples.is_empty() => Product::Nothing,
                whisper => Product::Heard(whisper.hear(&samples, &hints).map_err(of_model)?),
            },
            Task::Speak(script) => {
                let model =
                    kept(&mut self.piper, &script.model, |path| rten::Model::load_file(path).map_err(of_model))?;
                Product::Sound(script.perform(model).map_err(of_model)?)
            }
        })
    }
}

fn kept<'a, T>(
    slot: &'a mut Option<(PathBuf, T)>,
    path: &Path,
    load: fn(&Path) -> Result<T, Problem>,
) -> Result<&'a mut T, Problem> {
    let model = match slot.take().filter(|(known, _)| known == path) {
        Some(model) => model,
        None => (path.to_owned(), load(path)?),
    };
    Ok(&mut slot.insert(model).1)
}
