//! Builds a prompt, runs the tool loop, and checks what the model wrote. Never knows Discord or LanceDB.

mod answer;
mod citations;
mod dialects;
mod markup;
mod overflow;
mod prompt;
mod transcript;

pub use answer::{Agent, AgentError, Answer, Watcher};
pub use citations::without_citations;
pub use prompt::{Prompt, Prompts, Question, Recalled, passage_detail};
pub use transcript::{history_cut, render_content};
