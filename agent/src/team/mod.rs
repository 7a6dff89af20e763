//! Teams: a lead splits a request, members work side by side, and the lead merges what they found.

mod definition;
mod minutes;
mod work;

pub use definition::{DataSource, Team};
pub use minutes::{Forecast, Minutes};
pub use work::{Commission, MemberState};
