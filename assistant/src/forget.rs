//! Forgetting, when a person asks for it and when their conversations have been kept for long enough.

use std::time::Duration;

use anyhow::{Result, ensure};
use matins_config::{read_if_present, say};
use matins_ops::{Holdings, Retraction};
use matins_outbox::{Block, Letter};
use matins_store::{FactId, Millis, Person, RunId, Standing};
use matins_wiki::{Plan, Wish};
use serde_json::json;

use crate::questions::{Asking, CANCEL, Matter, choice};
use crate::{Assistant, Report, excerpt};

const PREVIEW_LASTS: Duration = Duration::from_secs(15 * 60);
const EXAMPLES: usize = 5;
const EXAMPLE_LENGTH: usize = 100;
const WAIT_FOR_RUNS: Duration = Duration::from_secs(10);
const DAY_MS: i64 = matins_config::DAY.as_millis() as i64;

/// It moves once a day, so that the database is rewritten no more often than that.
pub(crate) fn expiry(days: u32) -> Millis {
    Millis((Millis::now().0 / DAY_MS - i64::from(days)) * DAY_MS)
}

/// Where a question that a tool raised is to go, and the turn that it came of.
pub(crate) struct Raised {
    pub run: RunId,
    pub destination: Option<String>,
}

impl Assistant {
    pub(crate) async fn preview_forgetting_fact(&self, person: &Person, id: FactId) -> Result<Report> {
        let wish = Wish { query: String::new(), facts: vec![self.fact_of(person, id).await?.id] };
        self.preview_forgetting(person, wish, None).await
    }

    /// An error if there is nothing that could be forgotten.
    pub(crate) async fn preview_forgetting(
        &self,
        person: &Person,
        wish: Wish,
        raised: Option<Raised>,
    ) -> Result<Report> {
        let (plan, records) = self.plan_forgetting(person, &wish).await?;
        let stays = self.what_stays(&plan, &records);
        ensure!(
            !plan.is_empty() || records.count() > 0,
            [say!("forget-nothing")].iter().chain(&stays).cloned().collect::<Vec<_>>().join("\n")
        );

        let facts: Vec<_> = plan.facts.iter().map(|fact| &fact.text).collect();
        let messages: Vec<_> = plan.messages.iter().map(|message| &message.content.text).collect();
        let imported: Vec<_> = plan.imported.iter().map(|passage| &passage.text).collect();
        let mut blocks = vec![Block::Sentence(say!("forget-preview"))];
        for (heading, texts) in [
            (say!("forget-facts", count = facts.len()), &facts),
            (say!("forget-messages", count = messages.len()), &messages),
            (say!("forget-imported", count = imported.len()), &imported),
        ] {
            blocks.extend((!texts.is_empty()).then_some(Block::Sentence(heading)));
            blocks.extend(texts.iter().rev().take(EXAMPLES).map(|text| Block::Quote(excerpt(text, EXAMPLE_LENGTH))));
            blocks.extend(
                (texts.len() > EXAMPLES).then(|| Block::Sentence(say!("forget-more", count = texts.len() - EXAMPLES))),
            );
        }
        // How often it came up in other people's conversations is theirs to know.
        let replies = plan.replies.iter().filter(|reply| reply.provenance.audience.admits(&person.alone())).count();
        blocks.push(Block::Sentence(say!("forget-copies", count = replies)));
        blocks.extend((records.count() > 0).then(|| Block::Sentence(say!("forget-records", count = records.count()))));
        blocks.extend(stays.into_iter().map(Block::Sentence));

        let (parent, destination) = raised.map_or((None, None), |raised| (Some(raised.run), raised.destination));
        let choices = vec![choice("forget", say!("button-forget")), choice(CANCEL, say!("button-cancel"))];
        let (key, lasts) = (matins_config::text::unique_key(), Some(PREVIEW_LASTS));
        let question = self
            .put_question(
                person,
                Asking { key, matter: Matter::Forget(wish), blocks, choices, lasts, destination, parent },
            )
            .await?;
        let data = json!({
            "question": question.id, "facts": facts, "messages": messages, "imported": imported, "replies": replies,
            "files": plan.files, "backups": self.backups_holding(&plan, &records),
        });
        Ok(Report { questions: vec![question], data, ..Report::default() })
    }

    async fn plan_forgetting(&self, person: &Person, wish: &Wish) -> Result<(Plan, Holdings)> {
        let mut plan = self.wiki.plan(person, wish).await?;
        let needle = plan.needle.clone();
        plan.files.extend(self.kit.files_holding(&person.alone(), move |text| needle.is_in(text)).await?);
        plan.is_elsewhere |= person.profile.address.as_ref().is_some_and(|address| plan.needle.is_in(address));
        let records =
            self.ops.holdings(person, &|text, provenance| plan.reaches(text, provenance, &person.alone())).await?;
        plan.files.extend(records.files.iter().cloned());
        Ok((plan, records))
    }

    /// The last traces go when the question is closed, since that holds the text too.
    pub(crate) async fn forget(&self, run: RunId, person: &Person, wish: &Wish) -> Result<String> {
        self.outbox.amend(run, &Letter::plain(&say!("forget-working"))).await?;
        let _alone = self.background.interrupt().await;
        let (mut plan, mut records) = self.plan_forgetting(person, wish).await?;
        if self.stop_runs_holding(run, person, &plan).await? {
            (plan, records) = self.plan_forgetting(person, wish).await?;
        }
        let retraction = Retraction::Forget {
            person: person.id,
            facts: plan.facts.iter().map(|fact| fact.id).collect(),
            messages: plan.messages.iter().chain(&plan.replies).map(|message| message.id).collect(),
            chunks: plan.imported.iter().map(|passage| passage.id).collect(),
            records: records.clone(),
        };
        self.ops.retract(retraction).await?;
        self.ops.erase(&records).await?;
        self.erase(person, &plan).await?;
        let done = if self.scrubs_later().await? { say!("forget-done-traces-later") } else { say!("forget-done") };
        Ok([done].into_iter().chain(self.what_stays(&plan, &records)).collect::<Vec<_>>().join("\n"))
    }

    /// Those that were made since the oldest of it was stored.
    fn backups_holding(&self, plan: &Plan, records: &Holdings) -> Vec<String> {
        let times = plan
            .facts
            .iter()
            .map(|fact| fact.created_at)
            .chain(plan.messages.iter().chain(&plan.replies).map(|it| it.sent_at));
        let unknown = (plan.is_elsewhere || !plan.imported.is_empty()).then(Millis::default);
        times.chain(records.since).chain(unknown).min().map(|time| self.ops.backups_since(time)).unwrap_or_default()
    }

    fn what_stays(&self, plan: &Plan, records: &Holdings) -> Vec<String> {
        let backups = self.backups_holding(plan, records);
        let backups = (!backups.is_empty()).then(|| say!("forget-backups", backups = backups.join(", ")));
        what_stays(plan).into_iter().chain(backups).collect()
    }

    /// They would write it down again. False if there were none.
    async fn stop_runs_holding(&self, own: RunId, person: &Person, plan: &Plan) -> Result<bool> {
        let opening =
            |text: &str| json!(text.chars().take(60).collect::<String>()).to_string().trim_matches('"').to_owned();
        let texts =
            plan.facts.iter().map(|fact| &fact.text).chain(plan.messages.iter().map(|message| &message.content.text));
        let openings: Vec<_> = texts.filter(|text| text.len() >= 12).map(|text| opening(text)).collect();
        let (theirs, mut holding) = (self.store.open_runs_for(person.id).await?, std::collections::BTreeSet::new());
        for (run, text) in self.store.texts_of_open_runs().await?.into_iter().filter(|(run, _)| *run != own) {
            if openings.iter().any(|opening| text.contains(opening))
                || theirs.contains(&run) && plan.needle.is_in_json(&text)
            {
                holding.insert(run);
            }
        }
        for id in &holding {
            let run = self.store.run(*id).await?;
            self.engine.stop(*id).await?;
            // One that waits for a lane which this process does not serve cannot end now.
            if run.state == "running" || run.lane.is_none() {
                let _ = tokio::time::timeout(WAIT_FOR_RUNS, self.engine.finished(*id)).await;
            }
            self.store.discard_steps(*id).await?;
        }
        Ok(!holding.is_empty())
    }

    pub(crate) async fn erase(&self, person: &Person, plan: &Plan) -> Result<()> {
        self.call_for_scrub().await?;
        let mut ids = std::collections::BTreeMap::<_, Vec<_>>::new();
        for message in &plan.messages {
            ids.entry(&message.conversation).or_default().extend(message.external_id.clone());
        }
        for (conversation, ids) in ids {
            self.unquote(self.store.messages_quoting(conversation, &ids).await?).await?;
        }
        self.unquote(plan.quoting.clone()).await?;
        let path = self.config.get().home.chat_history();
        if let Some(typed) = read_if_present(&path)?.filter(|_| person.role == Some(Standing::Owner)) {
            let is_erased = |line: &str| {
                plan.messages.iter().any(|message| message.content.text == line.replace("\\\\", "\\").trim())
            };
            let goes = |line: &&str| !line.starts_with("#V2") && (is_erased(line) || plan.needle.is_in_json(line));
            std::fs::write(&path, typed.split_inclusive('\n').filter(|line| !goes(line)).collect::<String>())?;
        }
        if person.profile.address.as_ref().is_some_and(|address| plan.needle.is_in(address)) {
            self.save_profile(person, &matins_store::Profile { address: None, ..person.profile.clone() }).await?;
        }
        self.kit.forget(person.id, &|text| plan.needle.is_in(text)).await?;
        self.wiki.forget(person, plan).await
    }

    pub(crate) async fn expire_conversations_daily(&self) -> Result<()> {
        if *self.background.expired_for.get() != expiry(0) {
            self.expire_conversations().await?;
            self.scrub_if_due().await?;
            self.background.expired_for.set(expiry(0));
        }
        Ok(())
    }

    /// Someone who was revoked keeps the time that they chose.
    pub(crate) async fn expire_conversations(&self) -> Result<()> {
        for person in self.people.get().iter() {
            let Some(before) = person.profile.keep_days.map(expiry) else { continue };
            while let plan = self.wiki.plan_expiry(person, before).await?
                && !plan.is_empty()
            {
                let _alone = self.background.interrupt().await;
                self.erase(person, &plan).await?;
            }
        }
        Ok(())
    }
}

fn what_stays(plan: &Plan) -> Vec<String> {
    let files = plan.files.iter().take(EXAMPLES).cloned().collect::<Vec<_>>().join(", ");
    let files = (!plan.files.is_empty()).then(|| say!("forget-files", count = plan.files.len(), files = files));
    let lingering = (!plan.lingering.is_empty()).then(|| say!("forget-lingering", words = plan.lingering.join(", ")));
    files
        .into_iter()
        .chain(lingering)
        .chain((plan.by_others > 0).then(|| say!("forget-others", count = plan.by_others)))
        .collect()
}
