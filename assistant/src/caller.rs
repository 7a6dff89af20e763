//! Who is asking.

use anyhow::{Result, bail};
use matins_config::say;
use matins_store::{Audience, PersonId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caller {
    Owner,
    Stranger,
}

impl Caller {
    /// An error, worded for them, if they may not use Matins.
    pub fn person(self) -> Result<PersonId> {
        match self {
            Self::Owner => Ok(PersonId::OWNER),
            Self::Stranger => bail!(say!("owner-only")),
        }
    }

    /// The readers of a reply that only they will see.
    pub fn alone(self) -> Result<Audience> {
        self.person().map(Audience::person)
    }
}
