//! Tools, and the one gate that every call to them passes. Never knows Discord or LanceDB.

mod asking;
mod files;
mod finder;
mod gate;
mod kit;
mod ledger;
mod library;
mod mcp;
mod policy;
mod shell;
mod tool;
mod toolbox;
mod web;

pub use asking::{APPROVE, Ask, Decided, OVERRIDE, REJECT};
pub use files::replaced_once;
pub use finder::DESCRIBED;
pub use gate::Gated;
pub use kit::Kit;
pub use library::{Installed, Skill, SkillState};
pub use matins_models::ToolSpec;
pub use mcp::serve;
pub use shell::is_ruinous;
pub use tool::{CallContext, Listing, Output, Permit, Plan, Realm, Risk, Tool, arguments, spec, text_parameter};
pub use toolbox::Toolbox;
pub use web::{BRAVE_KEY, places_in};
