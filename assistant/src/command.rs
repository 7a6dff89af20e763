//! The use cases that every face offers in the same way: a command goes in, and a report comes out.

use anyhow::Result;
use futures::FutureExt;
use matins_config::say;
use matins_ops::Order;
use matins_store::{DecisionId, EntryKind, FactId, Origin, Standing};
use matins_wiki::Change;
use serde::{Deserialize, Serialize};

use crate::{Assistant, Caller, ChannelEdit, ProfileEdit, Report};

/// Buttons carry these as JSON, so one that is renamed stops working on messages that are already out.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    People,
    Pair {
        code: String,
        role: Standing,
    },
    /// By name or id. No role revokes them.
    SetRole {
        person: String,
        role: Option<Standing>,
    },
    Profile(ProfileEdit),
    Channel {
        address: String,
        parent: Option<String>,
        edit: ChannelEdit,
    },
    Remember {
        text: String,
        share: bool,
    },
    /// From page 1.
    Facts(usize),
    FindFacts(String),
    Fact(FactId),
    Edit(FactId, String),
    End(FactId),
    Pin(FactId, bool),
    Share(FactId, bool),
    Move(FactId, String),
    Forget(String),
    ForgetFact(FactId),
    Export,
    Learn,
    Pages,
    Page(String),
    History(String),
    Restore(String, i64),
    Synthesise,
    Lint,
    Questions,
    Decide(DecisionId, String),
    Grants,
    RevokeGrant(i64),
    /// That many actions.
    Ledger(u32),
    VerifyLedger,
    Undo(Option<matins_store::Receipt>),
    Lockdown(bool),
    Skills,
    AddSkills {
        source: String,
        name: Option<String>,
    },
    ReviewSkill(String),
    RemoveSkill(String),
    Usage {
        days: u32,
        by: matins_store::Grouping,
    },
    Teams,
    /// Where it was asked, if that is a conversation.
    Team {
        name: String,
        request: String,
        at: String,
    },
    Entries(EntryKind),
    Entry(i64),
    /// With its outcome.
    Close(i64, String),
    /// The same, if it is of that kind.
    CloseOne(EntryKind, i64, String),
    Insights,
    News,
    Today,
    /// From today on and for a week, unless they are given.
    Agenda {
        from: Option<String>,
        to: Option<String>,
    },
    Briefing,
    CloseBrowser,
    Access(crate::Access),
    /// Of speaking first for that reason.
    Less(String),
    Dev(crate::Dev),
    /// With its channel.
    Room(u64, crate::RoomOrder),
    Goal {
        goal: crate::Goal,
        request: String,
        at: String,
    },
    #[serde(untagged)]
    Night(Order),
}

impl Assistant {
    pub async fn command(&self, caller: Caller, command: Command) -> Result<Report> {
        let person = &self.person(caller)?;
        self.config().await;
        match command {
            Command::People => self.list_people(caller).await,
            Command::Pair { code, role } => self.pair_by_code(caller, &code, role).await,
            Command::SetRole { person, role } => self.set_role(caller, &person, role).await,
            Command::Profile(edit) => self.edit_profile(person, edit).await,
            Command::Channel { address, parent, edit } => {
                self.edit_channel(caller, &address, parent.as_deref(), edit).await
            }
            Command::Remember { text, share } => self.remember(person, &text, share).await,
            Command::Facts(page) => self.browse_facts(person, page).await,
            Command::FindFacts(query) => self.find_facts(person, &query).await,
            Command::Fact(id) => self.show_fact(person, id).await,
            Command::Edit(id, text) => self.change_fact(person, id, Change::Edit(text, None)).await,
            Command::End(id) => self.change_fact(person, id, Change::End).await,
            Command::Pin(id, pinned) => self.change_fact(person, id, Change::Pin(pinned)).await,
            Command::Share(id, shared) => self.change_fact(person, id, Change::Share(shared)).await,
            Command::Move(id, topic) => self.change_fact(person, id, Change::Move(topic)).await,
            Command::Forget(text) => self.preview_forgetting(person, self.wiki.wish(person, &text).await?, None).await,
            Command::ForgetFact(id) => self.preview_forgetting_fact(person, id).await,
            Command::Export => self.export(person).await,
            Command::Learn => self.learn_now(caller).await,
            Command::Pages => self.list_pages(person).await,
            Command::Page(name) => self.read_page(person, &name).await,
            Command::History(name) => self.page_history(person, &name).await,
            Command::Restore(name, version) => self.restore_page(person, &name, version).await,
            Command::Synthesise => self.synthesise(caller).await,
            Command::Lint => self.lint(caller).await,
            Command::Grants => self.list_grants(person).await,
            Command::RevokeGrant(id) => self.revoke_grant(person, id).await,
            Command::Ledger(actions) => self.show_ledger(caller, actions).await,
            Command::VerifyLedger => self.verify_ledger(caller).await,
            Command::Undo(receipt) => self.undo(person, receipt).await,
            Command::Lockdown(locked) => self.set_lockdown(caller, locked).await,
            Command::Skills => self.list_skills(caller).await,
            Command::AddSkills { source, name } => self.add_skills(caller, &source, name.as_deref()).await,
            Command::ReviewSkill(name) => self.review_skills(caller, &[name]).await,
            Command::RemoveSkill(name) => self.remove_skill(caller, &name).await,
            Command::Usage { days, by } => self.usage(caller, days, by).await,
            Command::Questions | Command::Night(Order::Approvals) => self.list_questions(person).await,
            Command::Night(order) => {
                if !order.is_personal() {
                    self.owner(caller)?;
                }
                Box::pin(self.ops.obey(person, order)).await.map(Report::from)
            }
            Command::Dev(order) => self.dev(caller, order).boxed().await,
            Command::Goal { goal, request, at } => {
                self.start_goal(person, goal, &request, &at).await.map(Report::saying)
            }
            Command::Room(channel, order) => self.rule_room(person, channel, order).await,
            Command::Teams => self.list_teams(person),
            Command::Team { name, request, at } => {
                self.start_team_at(person, &name, &request, &at, Origin::Household).await.map(Report::saying)
            }
            Command::Entries(kind) => self.list_entries(person, kind).await,
            Command::Entry(id) => self.show_entry(person, id).await,
            Command::Close(id, outcome) => self.close_entry(person, id, &outcome).await,
            Command::CloseOne(kind, id, outcome) => {
                anyhow::ensure!(
                    self.store.entry(id).await?.is_some_and(|entry| entry.kind == kind),
                    say!("entry-unknown", id = id)
                );
                self.close_entry(person, id, &outcome).await
            }
            Command::Insights => self.await_report(person, crate::reporting::Kind::Insights).await,
            Command::News => self.await_report(person, crate::reporting::Kind::News).await,
            Command::Agenda { from, to } => self.show_agenda(person, from, to).boxed().await,
            Command::Briefing => Ok(self.briefing(person).boxed().await),
            Command::CloseBrowser => {
                self.owner(caller).map(|_| self.ops.errands.close_browser()).map(|()| Report::default())
            }
            Command::Access(access) => self.grant_access(caller, access).boxed().await,
            Command::Today => Ok(self.today(person).await),
            Command::Less(reason) => self.speak_less(person, &reason).await,
            Command::Decide(id, choice) => self.decide(person, id, &choice).await,
        }
    }
}
