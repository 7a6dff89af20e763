//! Builds a prompt, runs the tool loop, and checks what the model wrote. Never knows Discord or LanceDB.

mod answer;
mod assignment;
mod checks;
mod citations;
mod compaction;
mod conclusion;
mod dialects;
mod instructions;
mod markup;
mod overflow;
mod prompt;
mod quarantine;
mod review;
mod roles;
mod team;
mod transcript;

pub use answer::{Agent, AgentError, Answering, Watcher};
pub use assignment::{Assignment, Unwatched};
pub use checks::{Flaw, Rigour};
pub use citations::without_citations;
pub use compaction::{Compaction, usable_summaries};
pub use conclusion::{Answer, receipts, with_receipts};
pub use instructions::Prompts;
pub use prompt::{Prompt, Question, Recalled, labelled, passage_detail};
pub use quarantine::{is_quarantined, quarantine_earlier, worth_recalling};
pub use roles::role_for;
pub use team::{Commission, DataSource, Forecast, MemberState, Minutes, Team};
pub use transcript::{Fullness, HISTORY_ROWS, history_cut, render_content};
