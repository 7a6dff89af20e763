//! From text to chunks and terms. Nothing here touches a model or the database.

mod chunking;
pub(crate) mod language;
pub(crate) mod names;
pub(crate) mod terms;

pub use chunking::Chunker;
pub(crate) use chunking::embedded_text;
pub use names::proper_names;
pub use terms::is_code;
