//! Mail: IMAP to read, and SMTP to send. All that it holds is outside text.

mod compose;
mod inbox;
mod message;
mod session;
mod tools;

pub use inbox::Arrival;
pub use message::Heading;
pub(crate) use session::bare;
pub(crate) use tools::Tools;
