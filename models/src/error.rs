//! Why a caller got no reply.

use std::time::Duration;

use matins_config::say;

/// Displays as one plain sentence that holds no key and no message text.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ModelError {
    /// The request is too long for the model. A shorter one may work.
    #[error("{}", say!("model-overflow"))]
    Overflow,
    /// The same request may work after the wait.
    #[error("{sentence}")]
    Busy { retry_after: Duration, sentence: String },
    #[error("{sentence}")]
    Failed { sentence: String },
    /// The local models have failed, and this cloud model could answer if the asker agreed.
    #[error("{sentence}")]
    NeedsConsent { model: String, sentence: String },
}
