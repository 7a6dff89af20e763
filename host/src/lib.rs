//! The machine: its HTTPS client, child processes and their sandbox, model downloads, idle unloading and spare
//! capacity.
//! Never knows the database or the settings.

mod capacity;
mod checksum;
mod http;
mod hub;
mod lock;
mod on_demand;
mod process;
mod public;
mod sandbox;
mod script;
mod shares;
mod text;
mod vitals;
mod workers;

pub use capacity::{
    allow_many_files, cores, free_memory, graphics_memory, keep_memory_tight, release_memory, yield_to_others,
};
pub use checksum::sha256;
pub use http::{body_within, certificate_of, http};
pub use hub::{Download, Hub};
pub use lock::locked;
pub use on_demand::OnDemand;
pub use process::{Ending, Finished, Group, Limits, family_size, find_program, own_program, plain_command, run, shell};
pub use public::{NotPublic, direct_http, is_elsewhere, is_loopback};
pub use sandbox::{Mount, Sandbox, View};
pub use script::{quoted, run_script, run_script_with, start_script};
pub use shares::Shares;
pub use text::{decode_text, tail};
pub use vitals::{disk_space, is_process_running, memory_of, total_memory};
pub use workers::{LARGEST_FRAME, WorkerFault, Workers, serve_parent};
