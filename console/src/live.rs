//! Keeps an open page current, for as long as its session holds.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use matins_assistant::PassKind;
use serde_json::json;

use crate::desk::take_result;
use crate::pages::Page;
use crate::visit::{Visit, Wanted};
use crate::{Console, layout};

const BETWEEN_LOOKS: Duration = Duration::from_secs(1);
/// For what is not in the database, such as ages and the connection to Discord.
const BETWEEN_IDLE_BUILDS: Duration = Duration::from_secs(10);

struct Follower {
    console: Arc<Console>,
    session: String,
    page: &'static Page,
    wanted: Wanted,
    /// When the page was opened. The result of a later form is for the page that follows it.
    forms_sent: Option<u64>,
    /// The live part as the browser has it. `None` once the page is known to have none.
    shown: Option<String>,
    /// When the page was last built, with what it was built from: the database's revision, and the draft's text.
    built: Option<(Instant, (i64, Option<String>))>,
}

pub(crate) fn follow(console: Arc<Console>, session: String, page: &'static Page, wanted: Wanted) -> Response {
    let follower =
        Follower { console, session, page, wanted, forms_sent: None, shown: Some(String::new()), built: None };
    let events = futures::stream::unfold(follower, |mut follower| async move {
        let (name, html) = follower.next().await?;
        Some((Ok::<_, !>(Event::default().event(name).data(json!(html).to_string())), follower))
    });
    Sse::new(events).keep_alive(KeepAlive::default()).into_response()
}

impl Follower {
    /// The id of the next region to change, and its HTML.
    async fn next(&mut self) -> Option<(&'static str, String)> {
        loop {
            let visit = self.console.visit(PassKind::Session, Some(&self.session), self.wanted.clone()).await?;
            let visit = Visit { page: self.page.name, ..visit };
            let mut changes = visit.desk.subscribe();
            let forms_sent = visit.desk.borrow().forms_sent;
            if *self.forms_sent.get_or_insert(forms_sent) == forms_sent
                && let Some(report) = take_result(&visit.desk)
            {
                return Some(("result", layout::result(&visit, &report).0));
            }
            if let Some(live) = self.changed_part(&visit).await {
                return Some(("live", live));
            }
            let _ = tokio::time::timeout(BETWEEN_LOOKS, changes.changed()).await;
        }
    }

    /// The page is built only if it may have changed.
    async fn changed_part(&mut self, visit: &Visit) -> Option<String> {
        let shown = self.shown.as_ref()?;
        let draft = visit.desk.borrow().draft.as_ref().map(|draft| draft.text.clone());
        let sources = visit.assistant.revision().await.map(|revision| (revision, draft));
        let recent = self.built.as_ref().filter(|(time, _)| time.elapsed() < BETWEEN_IDLE_BUILDS);
        if recent.is_some_and(|(_, known)| Some(known) == sources.as_ref()) {
            return None;
        }
        self.built = sources.map(|sources| (Instant::now(), sources));
        let live = self.page.view(visit).await.ok()?.live.map(|live| live.0);
        if live.as_ref() == Some(shown) {
            return None;
        }
        self.shown.clone_from(&live);
        live
    }
}
