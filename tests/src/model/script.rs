//! What the model does with one call.

use std::time::{Duration, Instant};

use serde_json::Value;

use crate::waiting::Gate;

#[derive(Clone)]
pub struct Step(pub(super) Response);

#[derive(Clone)]
pub(super) enum Response {
    Stream(Vec<Beat>),
    Error { status: u16, message: String, retry_after: Option<u64> },
    Overflow,
    Queued(Gate, Box<Step>),
}

#[derive(Clone)]
pub(super) enum Beat {
    Text(String),
    Call(String, Value),
    Wait(Gate),
    Pause(Duration),
    Until(Instant),
    RunOut,
    Fail,
    Cut,
}

impl Step {
    pub fn says(text: &str) -> Self {
        Self(Response::Stream(Vec::new())).goes_on(text)
    }

    /// Streams the text a line at a time, with a pause before each.
    pub fn says_slowly(text: &str, pause: Duration) -> Self {
        text.split_inclusive('\n').fold(Self::says(""), |step, line| step.with(Beat::Pause(pause)).goes_on(line))
    }

    pub fn calls(tool: &str, arguments: Value) -> Self {
        Self::says("").and_calls(tool, arguments)
    }

    /// Accepts the call and never writes a word.
    pub fn silence() -> Self {
        Self::says("").waits_at(&Gate::default())
    }

    pub fn status(status: u16) -> Self {
        Self::error(status, "The request was not served")
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self(Response::Error { status, message: message.to_owned(), retry_after: None })
    }

    /// 429 with a `Retry-After` header.
    pub fn busy_for(seconds: u64) -> Self {
        Self(Response::Error { status: 429, message: "Rate limit reached".to_owned(), retry_after: Some(seconds) })
    }

    /// The protocol's own way of saying that the prompt exceeds the context window.
    pub fn overflow() -> Self {
        Self(Response::Overflow)
    }

    /// Sends nothing, not even a status, until the gate opens, as a server does whose turn for the call has not come.
    pub fn queued_at(self, gate: &Gate) -> Self {
        Self(Response::Queued(gate.clone(), Box::new(self)))
    }

    /// Text goes out in pieces that ignore word boundaries, as tokens do.
    pub fn goes_on(self, text: &str) -> Self {
        let characters: Vec<_> = text.chars().collect();
        let piece = (characters.len() / 100).max(7);
        characters.chunks(piece).fold(self, |step, piece| step.with(Beat::Text(piece.iter().collect())))
    }

    pub fn and_calls(self, tool: &str, arguments: Value) -> Self {
        self.with(Beat::Call(tool.to_owned(), arguments))
    }

    pub fn waits_at(self, gate: &Gate) -> Self {
        self.with(Beat::Wait(gate.clone()))
    }

    pub fn waits_until(self, time: Instant) -> Self {
        self.with(Beat::Until(time))
    }

    /// Ends as a reply does that has used all the tokens it was allowed.
    pub fn then_runs_out(self) -> Self {
        self.with(Beat::RunOut)
    }

    /// An error event inside a response whose status was 200.
    pub fn then_fails(self) -> Self {
        self.with(Beat::Fail)
    }

    /// Ends the HTTP body cleanly but without the protocol's closing event, which is the harder cut to notice.
    pub fn then_is_cut(self) -> Self {
        self.with(Beat::Cut)
    }

    fn with(mut self, beat: Beat) -> Self {
        let Response::Stream(beats) = &mut self.0 else { panic!("an error response has no stream to add to") };
        beats.push(beat);
        self
    }
}
