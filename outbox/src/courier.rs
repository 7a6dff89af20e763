//! Makes a destination show a letter, from whatever state an earlier attempt left it in.

use anyhow::Context;
use matins_config::say;
use matins_store::{Envelope, LetterState, Part, Store, StoredLetter};

use crate::{Kind, Letter, Piece, Route, RouteError};

pub(crate) struct Courier<'a> {
    pub store: &'a Store,
    pub route: &'a dyn Route,
}

impl Courier<'_> {
    pub(crate) async fn show_draft(&self, envelope: &Envelope, letter: &Letter) -> Result<(), RouteError> {
        self.store.save_letter(envelope, &letter.to_json(), LetterState::Draft).await?;
        let stored = self.store.letter(envelope.subject).await?.context("a stored letter is missing")?;
        self.show(&stored, letter).await
    }

    pub(crate) async fn show(&self, stored: &StoredLetter, letter: &Letter) -> Result<(), RouteError> {
        let readers = self.route.readers(&stored.envelope.destination).await?;
        if !stored.envelope.provenance.audience.admits(&readers) {
            return Err(RouteError::Refused(say!("reply-withheld")));
        }
        let pieces = self.route.render(letter);
        let parts = self.store.parts(stored.id).await?;
        let mut previous = stored.envelope.reply_to.clone();
        for (position, piece) in (0..).zip(&pieces) {
            let part = parts.iter().find(|part| part.position == position).cloned();
            let id = match self.show_piece(stored, position, part, piece, previous.as_deref()).await {
                // Someone deleted it while it was being written.
                Err(RouteError::Gone) if letter.kind != Kind::Writing => {
                    self.store.remove_part(stored.id, position).await?;
                    self.show_piece(stored, position, None, piece, previous.as_deref()).await?
                }
                shown => shown?,
            };
            previous = Some(id);
        }
        for part in parts.iter().filter(|part| part.position as usize >= pieces.len()) {
            if let Some(id) = self.locate(stored, part, previous.as_deref()).await? {
                match self.route.remove(&stored.envelope.destination, &id).await {
                    Ok(()) | Err(RouteError::Gone) => {}
                    Err(error) => return Err(error),
                }
            }
            self.store.remove_part(stored.id, part.position).await?;
        }
        Ok(())
    }

    /// Takes back what was shown of a letter that cannot be completed there, as far as the destination still allows.
    pub(crate) async fn retract(&self, stored: &StoredLetter) -> Result<(), RouteError> {
        for id in self.store.parts(stored.id).await?.into_iter().filter_map(|part| part.external_id) {
            if let Err(error @ RouteError::Unavailable(_)) = self.route.remove(&stored.envelope.destination, &id).await
            {
                return Err(error);
            }
        }
        Ok(())
    }

    /// Gives the id of the message that now shows `piece`.
    async fn show_piece(
        &self,
        stored: &StoredLetter,
        position: u32,
        known: Option<Part>,
        piece: &Piece,
        previous: Option<&str>,
    ) -> Result<String, RouteError> {
        let destination = &stored.envelope.destination;
        let wanted = Some(digest(&format!("{:?} {}", piece.buttons, piece.text)));
        let attempted = known.is_some();
        let mut part = known.unwrap_or_else(|| Part {
            position,
            nonce: format!("{:024x}", fastrand::u128(..1 << 96)),
            fingerprint: String::new(),
            external_id: None,
            shown: None,
        });
        let found = if attempted { self.locate(stored, &part, previous).await? } else { None };
        let id = match found {
            Some(id) if part.shown == wanted => return Ok(id),
            Some(id) => id,
            None => {
                // Each attempt's text is kept: one that was in flight at a crash may land after the look in the
                // history.
                part.fingerprint.push_str(&fingerprint(&piece.words()));
                self.store.save_part(stored.id, &part).await?;
                let reply_to = stored.envelope.reply_to.as_deref().filter(|_| position == 0);
                self.route.post(destination, piece, &part.nonce, reply_to).await?
            }
        };
        part.external_id = Some(id.clone());
        // A repeated nonce gives back the earlier message with its earlier text, so that is edited too.
        if attempted {
            part.shown = None;
            self.store.save_part(stored.id, &part).await?;
            self.route.edit(destination, &id, piece).await?;
        }
        part.shown = wanted;
        self.store.save_part(stored.id, &part).await?;
        Ok(id)
    }

    /// The part's message, if it was ever posted. Nonces expire, so an attempt with no known outcome is looked for.
    async fn locate(
        &self,
        stored: &StoredLetter,
        part: &Part,
        previous: Option<&str>,
    ) -> Result<Option<String>, RouteError> {
        if part.external_id.is_some() {
            return Ok(part.external_id.clone());
        }
        for posted in self.route.posted_since(&stored.envelope.destination, previous).await? {
            if part.fingerprint.contains(&fingerprint(&posted.text))
                && self.store.letter_sent_as(&posted.id).await?.is_none()
            {
                return Ok(Some(posted.id));
            }
        }
        Ok(None)
    }
}

/// The same for a text as it was sent and as the service tidied it.
fn fingerprint(text: &str) -> String {
    digest(&text.chars().filter(|character| character.is_alphanumeric()).collect::<String>())
}

fn digest(text: &str) -> String {
    matins_store::digest(text)[..16].to_owned()
}
