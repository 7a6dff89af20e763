//! What the parent and its worker send each other: frames that start with their length, as eight big-endian bytes.
//! A request is a [`Source`] frame and a frame with the upload's bytes, empty for a file. Its reply is one [`Answer`].

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use crate::Document;
use crate::problem::Problem;

#[derive(Serialize, Deserialize)]
pub(crate) struct Source {
    /// Not a `PathBuf`, which serialises only when it is UTF-8.
    pub path: OsString,
    pub uploaded: bool,
}

pub(crate) type Answer = Result<Document, Problem>;

pub(crate) fn length(body: &[u8]) -> [u8; 8] {
    (body.len() as u64).to_be_bytes()
}

pub(crate) fn frame(value: &impl Serialize) -> Vec<u8> {
    let mut frame = postcard::to_extend(value, vec![0; 8]).expect("plain data serialises");
    let (prefix, body) = frame.split_at_mut(8);
    prefix.copy_from_slice(&length(body));
    frame
}
