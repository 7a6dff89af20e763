//! Stand-ins for Discord and the model providers, and a harness that runs the built `matins` against them.
//!
//! Nothing here knows the product's crates: a test sees only what a user, Discord or a provider would see.
//! Start with [`scenario`].

pub mod chatter;
pub mod coding;
pub mod console;
pub mod crowd;
pub mod discord;
mod household;
pub mod model;
mod night;
mod places;
mod process;
mod scene;
mod server;
pub mod services;
mod site;
pub mod sound;
mod text;
mod tools;
mod waiting;

pub use household::pairing_code;
pub use night::{free_port, optional_program};
pub use places::{binary, files_under, in_target_folder, model_cache, npm, program};
pub use process::{Outcome, Process};
pub use scene::{Scene, public_data, repository, scenario, seed, setting};
pub use site::Site;
pub use text::{assert_has, assert_lacks, assert_one_sentence, words};
pub use waiting::{Gate, eventually};
