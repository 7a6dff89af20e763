//! Answers an interaction, to the one who made it alone, within the time that Discord allows.

use std::time::Duration;

use anyhow::Result;
use matins_assistant::Report;
use serde_json::{Value, json};
use serenity::all::{Http, InteractionId};

use crate::render::{self, View};

/// Discord allows three seconds for a first response.
const DEFER_AFTER: Duration = Duration::from_secs(1);
const EPHEMERAL: u64 = 64;

const REPLY: u8 = 4;
const DEFER_REPLY: u8 = 5;
const DEFER_UPDATE: u8 = 6;
const UPDATE: u8 = 7;
const FORM: u8 = 9;

/// What becomes of the report.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shown {
    AsReply,
    /// In the place of the message that was clicked.
    InPlace,
    /// The outbox changes the message that was clicked, so only a failure is told.
    OnFailure,
}

pub(crate) struct Responder<'a> {
    pub http: &'a Http,
    pub id: InteractionId,
    pub token: &'a str,
}

impl Responder<'_> {
    /// A failure is answered too, with its sentence.
    pub(crate) async fn answer(&self, shown: Shown, work: impl Future<Output = Result<Report>>) {
        if let Err(error) = self.try_to_answer(shown, work).await {
            tracing::warn!("an interaction could not be answered: {}", without_address(&error));
        }
    }

    pub(crate) async fn open_form(&self, form: Value) {
        if let Err(error) = self.callback(FORM, form).await {
            tracing::warn!("a form could not be opened: {}", without_address(&error));
        }
    }

    async fn try_to_answer(&self, shown: Shown, work: impl Future<Output = Result<Report>>) -> serenity::Result<()> {
        let mut work = std::pin::pin!(work);
        let (result, is_deferred) = match tokio::time::timeout(DEFER_AFTER, &mut work).await {
            Ok(result) => (result, false),
            Err(_) => {
                let (deferred, result) = tokio::join!(self.defer(shown), work);
                (result, deferred.map(|()| true)?)
            }
        };
        let in_place = shown == Shown::InPlace && result.as_ref().is_ok_and(|report| report.file.is_none());
        let views = match result {
            Ok(_) if shown == Shown::OnFailure => Vec::new(),
            Ok(report) => render::views(&report),
            Err(error) => render::views(&Report::saying(error.to_string())),
        };
        // An upload can take longer than a first response may.
        let has_files = views.iter().any(|view| !view.files.is_empty());
        let must_defer = !is_deferred && (views.is_empty() || has_files);
        if must_defer {
            self.defer(shown).await?;
        }
        for (at, View { mut body, files }) in views.into_iter().enumerate() {
            let replaces = at == 0 && in_place;
            if !replaces {
                body["flags"] = (body["flags"].as_u64().unwrap_or_default() | EPHEMERAL).into();
            }

            match (at == 0 && !is_deferred && !must_defer, replaces) {
                (true, _) => self.callback(if replaces { UPDATE } else { REPLY }, body).await?,
                (false, true) => drop(self.http.edit_original_interaction_response(self.token, &body, files).await?),
                (false, false) => drop(self.http.create_followup_message(self.token, &body, files).await?),
            }
        }
        Ok(())
    }

    async fn defer(&self, shown: Shown) -> serenity::Result<()> {
        match shown {
            Shown::AsReply => self.callback(DEFER_REPLY, json!({ "flags": EPHEMERAL })).await,
            Shown::InPlace | Shown::OnFailure => self.callback(DEFER_UPDATE, Value::Null).await,
        }
    }

    async fn callback(&self, kind: u8, data: Value) -> serenity::Result<()> {
        self.http
            .create_interaction_response(self.id, self.token, &json!({ "type": kind, "data": data }), Vec::new())
            .await
    }
}

/// An interaction's address holds its token, which must stay out of the log.
fn without_address(error: &serenity::Error) -> String {
    match error {
        serenity::Error::Http(error) => {
            error.status_code().map_or("no response".to_owned(), |status| status.to_string())
        }
        _ => "an invalid response".to_owned(),
    }
}
