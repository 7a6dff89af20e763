//! The outbox's route to a reader within this process, who takes a letter whole.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use matins_outbox::{Letter, Piece, Route, RouteError};
use matins_store::Audience;

pub(crate) trait Recipient: Send + Sync + 'static {
    const DRAFT_PAUSE: Duration;

    fn readers(&self, destination: &str) -> Result<Audience, RouteError>;

    /// Each draft in turn, and then the finished letter.
    fn take(&self, destination: &str, letter: Letter) -> Result<(), RouteError>;
}

struct InProcess<T>(Arc<T>);

pub(crate) fn route<T: Recipient>(recipient: &Arc<T>) -> Arc<dyn Route> {
    Arc::new(InProcess(recipient.clone()))
}

#[async_trait]
impl<T: Recipient> Route for InProcess<T> {
    async fn readers(&self, destination: &str) -> Result<Audience, RouteError> {
        self.0.readers(destination)
    }

    fn render(&self, letter: &Letter) -> Vec<Piece> {
        vec![Piece { text: letter.to_json(), ..Piece::default() }]
    }

    fn draft_pause(&self, _destination: &str) -> Duration {
        T::DRAFT_PAUSE
    }

    async fn post(&self, destination: &str, piece: &Piece, nonce: &str, _: Option<&str>) -> Result<String, RouteError> {
        self.edit(destination, nonce, piece).await.map(|()| nonce.to_owned())
    }

    async fn edit(&self, destination: &str, _id: &str, piece: &Piece) -> Result<(), RouteError> {
        self.0.take(destination, Letter::from_json(&piece.text)?)
    }
}
