//! What the outbox needs from a way of reaching people.

use std::time::Duration;

use async_trait::async_trait;
use matins_store::Audience;

use crate::{Card, Chart, Choice, Letter, Spoken};

#[derive(Debug, thiserror::Error)]
pub enum RouteError {
    /// The message to be changed no longer exists.
    #[error("the message is gone")]
    Gone,
    /// Trying again will not help. The sentence names the cause and the fix.
    #[error("{0}")]
    Refused(String),
    #[error("{0:#}")]
    Unavailable(#[from] anyhow::Error),
}

/// One message's worth of a letter.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Piece {
    pub text: String,
    pub buttons: Vec<Choice>,
    pub card: Option<Card>,
    pub chart: Option<Chart>,
    pub file: Option<(String, String)>,
    pub speech: Option<Spoken>,
    pub picture: Option<String>,
}

impl Piece {
    /// With its headline.
    pub fn words(&self) -> String {
        self.card
            .as_ref()
            .map_or_else(|| self.text.clone(), |card| format!("{}\n{}", card.headline, self.text).trim().to_owned())
    }
}

/// A message of Matins' own, as found in a destination's history.
#[derive(Clone, Debug)]
pub struct Posted {
    pub id: String,
    pub text: String,
}

#[async_trait]
pub trait Route: Send + Sync {
    /// Who would see a message sent there now.
    async fn readers(&self, destination: &str) -> Result<Audience, RouteError>;

    /// The address of the place with that name, if there is just one.
    async fn find(&self, _name: &str) -> Option<String> {
        None
    }

    /// Gives the address of a new thread there, if it can have one.
    async fn open_thread(&self, _destination: &str, _title: &str) -> Option<String> {
        None
    }

    fn render(&self, letter: &Letter) -> Vec<Piece>;

    /// How long to leave a draft standing before showing a newer one.
    fn draft_pause(&self, destination: &str) -> Duration;

    /// Gives the new message's id. Posting a recent nonce again must give the earlier message's.
    async fn post(
        &self,
        destination: &str,
        piece: &Piece,
        nonce: &str,
        reply_to: Option<&str>,
    ) -> Result<String, RouteError>;

    async fn edit(&self, destination: &str, id: &str, piece: &Piece) -> Result<(), RouteError>;

    async fn remove(&self, _destination: &str, _id: &str) -> Result<(), RouteError> {
        Ok(())
    }

    /// What Matins has posted there since the message `after`, oldest first.
    async fn posted_since(&self, _destination: &str, _after: Option<&str>) -> Result<Vec<Posted>, RouteError> {
        Ok(Vec::new())
    }

    async fn show_working(&self, _destination: &str) {}
}
