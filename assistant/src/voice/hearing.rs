//! Recordings become text. That of a message does so in a run of its own, so a long one holds up no conversation.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use futures::FutureExt;
use matins_config::{language_tag, say};
use matins_outbox::{Kind, Letter};
use matins_scheduler::{Outcome, Runner, Running};
use matins_store::{Attachment, Audience, Envelope, Heard, Message, MessageId, NewRun, Person, Run, RunId};
use matins_voice::{Ears, Hints, LARGEST_RECORDING, Transcript};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::request::Reporter;
use crate::turn::{fetch, index_upload};
use crate::{Assistant, Caller, Progress};

const KIND: &str = "hearing";
/// For how long a turn keeps its place in the conversation while it waits.
const PATIENCE: Duration = Duration::from_secs(6);
/// A file up to this long that comes without words is taken as the message. A longer one is a document.
const LONGEST_MESSAGE: usize = 180;
const FACTS_FOR_NAMES: usize = 200;
const MOST_NAMES: usize = 12;

pub(crate) enum Listened {
    /// These sentences say what went wrong, if anything did.
    Done(Vec<String>),
    NotYet(RunId),
}

pub(crate) fn is_recording(attachment: &Attachment) -> bool {
    attachment.is_voice_message
        || attachment.media_type.starts_with("audio/")
        || matins_reader::is_audio(Path::new(&attachment.name))
}

fn is_unheard(attachment: &Attachment) -> bool {
    is_recording(attachment) && attachment.heard.is_none() && attachment.receipt.is_none()
}

pub(crate) async fn load(path: &Path) -> Result<Vec<u8>> {
    let found = tokio::fs::metadata(path).await.ok().with_context(|| say!("read-missing"))?;
    ensure!(found.is_file(), say!("read-not-a-file"));
    ensure!(found.len() <= LARGEST_RECORDING, say!("read-too-large", megabytes = LARGEST_RECORDING >> 20));
    Ok(tokio::fs::read(path).await?)
}

/// Also gives the recording, without its pieces. `progress` is told how many of how many are done.
pub(crate) async fn transcribe(
    ears: &Ears,
    file: Vec<u8>,
    hints: &Hints,
    progress: &(dyn Fn(u64, u64) + Sync),
) -> Result<(Transcript, matins_voice::Recording)> {
    let (mut recording, mut transcript) = (ears.cut(file).await?, Transcript::default());
    let total = recording.pieces.len() as u64;
    for (done, piece) in (0..).zip(std::mem::take(&mut recording.pieces)) {
        if total > 2 {
            progress(done, total);
        }
        ears.hear(piece, hints, &mut transcript).await?;
    }
    Ok((transcript, recording))
}

impl Assistant {
    /// Whisper may repeat a name that it was primed with, so only those are used that the `readers` may know.
    pub(crate) async fn hints(&self, person: &Person, readers: &Audience) -> Result<Hints> {
        let (mut facts, _) = self.store.browse_facts(person.id, 0, FACTS_FOR_NAMES).await?;
        facts.retain(|fact| fact.provenance.audience.admits(readers));
        let mut names = Vec::new();
        for name in facts.iter().flat_map(|fact| matins_rag::proper_names(&fact.text)) {
            names.extend((!names.contains(&name) && names.len() < MOST_NAMES).then_some(name));
        }
        let usual_language = self.config.get().settings.language.to_string();
        Ok(Hints { language: person.profile.language.clone(), usual_language, names })
    }

    /// Gives the transcript, and a sentence if some of the file is damaged.
    pub(crate) async fn transcribe_file(
        &self,
        caller: Caller,
        path: &Path,
        language: Option<String>,
        report: Reporter<'_>,
    ) -> Result<(String, Option<String>)> {
        let owner = self.owner(caller)?;
        let mut hints = self.hints(&owner, &owner.alone()).await?;
        if let Some(typed) = language {
            hints.language = if typed == "auto" {
                None
            } else {
                Some(
                    language_tag(&typed)
                        .filter(|tag| matins_voice::is_understood(tag))
                        .with_context(|| say!("profile-bad-language"))?,
                )
            };
        }
        let work = async {
            transcribe(&self.ears, load(path).await?, &hints, &|done, total| {
                report(Progress::Transcribing { done, total })
            })
            .await
        };
        let (transcript, recording) = work.await.with_context(|| path.display().to_string())?;
        Ok((transcript.text, recording.has_gap.then(|| say!("voice-gap", name = path.display()))))
    }

    /// Has the recordings of the turn's messages transcribed, and their text stored with them.
    pub(crate) async fn listen(&self, turn: &Run, envelope: &Envelope, asked: &[Message]) -> Result<Listened> {
        let (mut notes, until) = (Vec::new(), tokio::time::Instant::now() + PATIENCE);
        for message in asked {
            for (at, attachment) in message.content.attachments.iter().enumerate().filter(|(_, it)| is_recording(it)) {
                let key = format!("{KIND} {} {} {at}", turn.id, message.id);
                if is_unheard(attachment) {
                    let input = json!(Input {
                        message: message.id,
                        at,
                        subject: envelope.subject,
                        destination: envelope.destination.clone()
                    });
                    let provenance = message.provenance.clone();
                    self.engine
                        .enqueue(&NewRun {
                            kind: KIND,
                            key: key.clone(),
                            parent: Some(turn.id),
                            caller: turn.caller,
                            lane: None,
                            input,
                            provenance,
                        })
                        .await?;
                }
                let Some(run) = self.store.run_keyed(&key).await? else { continue };
                let Ok(ended) = tokio::time::timeout_at(until, self.engine.finished(run.id)).await else {
                    return Ok(Listened::NotYet(run.id));
                };
                notes.extend(match ended?.outcome.unwrap_or_default().as_str() {
                    HEARD => None,
                    PARTLY => Some(say!("voice-gap", name = attachment.name)),
                    SILENT => Some(say!("voice-nothing")),
                    reason => Some(say!("attachment-unread", name = attachment.name, reason = reason)),
                });
            }
        }
        Ok(Listened::Done(notes))
    }
}

// The outcomes of a run that did not fail.
const HEARD: &str = "heard";
const PARTLY: &str = "partly heard";
const SILENT: &str = "silent";

#[derive(Serialize, Deserialize)]
struct Input {
    message: MessageId,
    /// Which of its attachments.
    at: usize,
    /// Of the letter that shows the progress.
    subject: RunId,
    destination: String,
}

pub(crate) struct HearingRunner(pub Arc<Assistant>);

impl HearingRunner {
    async fn hear(&self, run: &Run, Input { message, at, subject, destination }: Input) -> Result<&'static str> {
        let (assistant, id) = (&self.0, message);
        let message =
            || async { assistant.store.message_by_id(id).await?.with_context(|| say!("control-question-deleted")) };
        let asked = message().await?;
        let Some(attachment) = asked.content.attachments.get(at).filter(|it| is_unheard(it)) else { return Ok(HEARD) };
        let hints = assistant.hints(&assistant.person(Caller::Known(run.caller))?, &run.provenance.audience).await?;
        let (writer, reply_to) = (run.parent.unwrap_or(subject), asked.external_id.clone());
        let envelope = Envelope { subject, writer, destination, reply_to, provenance: run.provenance.clone() };
        let progress = |done: u64, total: u64| {
            let note = say!("voice-progress", percent = 100 * done / total);
            assistant.outbox.draft(&envelope, Letter::new(Kind::Writing, "").with_note(note));
        };
        let (transcript, recording) =
            transcribe(&assistant.ears, fetch(attachment, LARGEST_RECORDING).await?, &hints, &progress).await?;
        if transcript.text.is_empty() {
            return Ok(SILENT);
        }
        // It may have been edited meanwhile, and its other recordings heard.
        let _one_at_a_time = assistant.administering.lock().await;
        let mut message = message().await?;
        let Some(mut attachment) = message.content.attachments.get(at).cloned() else { return Ok(HEARD) };
        let is_short = attachment.is_voice_message || recording.seconds <= LONGEST_MESSAGE;
        if is_short && attachment.id.is_some() && message.content.text.is_empty() {
            attachment.heard = Some(Heard { language: transcript.language, is_doubtful: transcript.is_doubtful });
            (message.content.text, attachment.url) = (transcript.text, String::new());
        } else {
            let name = format!("{}.txt", attachment.name);
            index_upload(&assistant.memory, &message, &mut attachment, name, transcript.text.into_bytes()).await?;
        }
        message.content.attachments[at] = attachment;
        assistant.rewrite(&message).await?;
        Ok(if recording.has_gap { PARTLY } else { HEARD })
    }
}

#[async_trait]
impl Runner for HearingRunner {
    fn kind(&self) -> &'static str {
        KIND
    }

    async fn run(&self, running: &Running) -> Result<Outcome> {
        let run = &running.run;
        let heard = tokio::select! {
            heard = self.hear(run, Input::deserialize(&run.input)?).boxed() => heard,
            _ = self.0.engine.finished(run.parent.unwrap_or(run.id)) => Ok("withdrawn"),
            () = running.stopped() => Ok("stopped"),
        };
        Ok(heard.map_or_else(|error| Outcome::Failed(format!("{error:#}")), Outcome::Done))
    }

    /// The turn reads the outcome.
    async fn give_up(&self, _: &Running, _: &anyhow::Error) -> Result<()> {
        Ok(())
    }
}
