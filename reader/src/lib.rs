//! Files and chat exports as text, with their headings, pages and column names. Files are parsed in a child process.
//! Never knows the database, the index, who may see a file, or any model.

mod chat;
mod document;
mod draft;
mod file;
mod formats;
mod keys;
mod kind;
mod limits;
mod ocr;
mod problem;
mod reader;
mod table;
mod worker;

pub use chat::{ChatMessage, read_chat};
pub use document::{Document, Form, Scan, Section, text_of};
pub use formats::html::html_text;
pub use keys::{holds_private_key, is_key_file};
pub use kind::{is_audio, is_supported};
pub use limits::MAX_FILE_BYTES;
pub use ocr::recognise;
pub use reader::Reader;
pub use worker::{READ_WORKER, work};
