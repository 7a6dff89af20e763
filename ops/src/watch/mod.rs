//! The owner's own services: what is watched, how it is probed, and what is done when it fails.

mod definition;
mod guard;
mod orders;
mod probe;

pub use definition::Watch;
