//! The machine: its HTTPS client, model downloads, idle unloading and spare capacity.
//! Never knows the database or the settings.

mod capacity;
mod http;
mod hub;
mod on_demand;
mod text;

pub use capacity::{cores, free_memory, keep_memory_tight, release_memory};
pub use http::http;
pub use hub::{Download, Hub};
pub use on_demand::OnDemand;
pub use text::decode_text;
