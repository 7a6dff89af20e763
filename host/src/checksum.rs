//! The SHA-256 of a file.

use std::io::{self, Read};

use digest_io::IoWrapper;
use sha2::{Digest, Sha256};

/// In hexadecimal.
pub fn sha256(mut file: impl Read) -> io::Result<String> {
    let mut hash = IoWrapper(Sha256::new());
    io::copy(&mut file, &mut hash)?;
    Ok(hex::encode(hash.0.finalize()))
}
