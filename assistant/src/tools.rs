//! The model's way into memory.

use std::collections::HashSet;
use std::sync::{Arc, Weak};

use anyhow::{Context, Result, bail, ensure};
use async_trait::async_trait;
use matins_config::text::unique_key;
use matins_config::{DAY, say};
use matins_models::ToolSpec;
use matins_outbox::Block;
use matins_rag::{Asker, Depth, Search};
use matins_skills::{CallContext, Listing, Output, Permit, Plan, Realm, Risk, Tool, arguments, spec, text_parameter};
use matins_store::{Fact, FactId, FactKind, Origin, Passage, Provenance};
use matins_wiki::Change;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::forget::Raised;
use crate::questions::{Asking, CANCEL, Matter, choice};
use crate::{Assistant, excerpt, terminal};

const HITS: usize = 6;
const FACTS_LISTED: usize = 40;
const ASKED: &str = "The person has been asked in private to confirm. Nothing has happened yet.";

#[derive(Clone, Copy)]
enum Which {
    Search,
    Remember,
    List,
    Change,
    Forget,
    Wiki,
}

struct MemoryTool(Which, Weak<Assistant>);

pub(crate) fn all(assistant: &Weak<Assistant>) -> Vec<Arc<dyn Tool>> {
    let all = [Which::Search, Which::Remember, Which::List, Which::Change, Which::Forget, Which::Wiki];
    all.map(|which| Arc::new(MemoryTool(which, assistant.clone())) as _).into()
}

/// The assistant owns its tools, so they hold it weakly.
pub(crate) fn upgraded(assistant: &Weak<Assistant>) -> Result<Arc<Assistant>> {
    assistant.upgrade().context("Matins is stopping")
}

#[derive(Deserialize)]
struct Query {
    query: String,
}

#[derive(Deserialize)]
struct Statement {
    text: String,
    topic: Option<String>,
}

#[derive(Deserialize)]
struct Topic {
    topic: Option<String>,
}

#[derive(Deserialize)]
struct Alteration {
    id: FactId,
    action: String,
    text: Option<String>,
}

#[derive(Deserialize)]
struct Page {
    page: Option<String>,
}

#[async_trait]
impl Tool for MemoryTool {
    fn spec(&self) -> ToolSpec {
        let (text, topic) = (text_parameter, text_parameter("Such as profile, goals, work, health or people."));
        match self.0 {
            Which::Search => spec(
                "search_memory",
                "Search the person's files, facts and earlier conversations.",
                json!({ "query": text("") }),
                &["query"],
            ),
            Which::Remember => spec(
                "remember",
                "Keep a fact or a goal in long-term memory.",
                json!({ "text": text("A sentence that makes sense alone."), "topic": topic }),
                &["text"],
            ),
            Which::List => spec(
                "list_facts",
                "List what is believed now, on one topic or on all.",
                json!({ "topic": text("") }),
                &[],
            ),
            Which::Change => {
                let action = json!({ "type": "string", "enum": ["edit", "end", "pin", "unpin", "share", "unshare"] });
                spec(
                    "change_fact",
                    "Change one of the person's facts. Use end when it is over or reached, \
                     and share for the household.",
                    json!({ "id": { "type": "integer" }, "action": action, "text": text("For edit: the new words.") }),
                    &["id", "action"],
                )
            }
            Which::Forget => spec(
                "forget",
                "Remove something from memory for good.",
                json!({ "text": text("A few words that occur in it.") }),
                &["text"],
            ),
            Which::Wiki => spec(
                "read_wiki",
                "Read a page of the person's wiki. With no page, list them.",
                json!({ "page": text("") }),
                &[],
            ),
        }
    }

    async fn listing(&self) -> Listing {
        if matches!(self.0, Which::Wiki) { Listing::OnDemand } else { Listing::ForAnyone }
    }

    async fn plan(&self, input: &Value, context: &CallContext<'_>) -> Result<Plan> {
        let change = |summary: &str| Plan::new(Risk::Change, Realm::Memory, summary);
        Ok(match self.0 {
            Which::Search | Which::List | Which::Wiki => Plan::new(Risk::Read, Realm::Memory, ""),
            Which::Remember => {
                let Statement { text, .. } = arguments(input)?;
                let is_vouched = is_dictated(&text, context.own_words) || !context.caller.is_household();
                let scope = context.agent.map(|_| say!("scope-any-arguments"));
                Plan { is_vouched, scope, ..change("") }.showing(say!("dry-run-remember"), &text)
            }
            Which::Change => {
                let Alteration { id, action, text } = arguments(input)?;
                let old = upgraded(&self.1)?.fact_in_view(id, context).await?;
                let plan = change(&format!("{action} {id}"))
                    .showing(say!("dry-run-change-fact", action = excerpt(&action, 10)), &old.text);
                let plan = Plan { is_vouched: action == "share", ..plan };
                text.into_iter().fold(plan, |plan, text| plan.showing(say!("dry-run-new-words"), &text))
            }
            Which::Forget => Plan { is_vouched: true, ..change("") },
        })
    }

    async fn call(&self, input: &Value, context: &CallContext<'_>, permit: Permit) -> Result<Output> {
        let assistant = upgraded(&self.1)?;
        let mut provenance = context.prompt.clone();
        if permit.is_approved {
            provenance.origin = Origin::Household;
        }
        match self.0 {
            Which::Search => assistant.search_tool(arguments(input)?, context).await,
            Which::Remember => assistant.remember_tool(arguments(input)?, provenance, context).await,
            Which::List => {
                let Topic { topic } = arguments(input)?;
                let topic = topic.as_deref().map(str::trim).filter(|topic| !topic.is_empty());
                Ok(found(assistant.memory.facts_about(topic, context.readers, FACTS_LISTED).await?))
            }
            Which::Change => assistant.change_tool(arguments(input)?, provenance, context).await,
            Which::Forget => assistant.forget_tool(arguments(input)?, context).await,
            Which::Wiki => {
                ensure!(context.is_private(), "The wiki is private, and others read this conversation.");
                Ok(Output::text(match arguments::<Page>(input)?.page.filter(|page| !page.trim().is_empty()) {
                    Some(page) => assistant.wiki.page(context.caller, &page).await?.text,
                    None => format!("The pages: {}", assistant.wiki.page_names(context.caller).await?.join(", ")),
                }))
            }
        }
    }
}

impl Assistant {
    async fn search_tool(&self, Query { query }: Query, context: &CallContext<'_>) -> Result<Output> {
        let asker = Asker { person: context.caller.id, readers: context.readers, zone: context.zone };
        let search = Search { query: &query, asker, except: &HashSet::new(), limit: HITS + 1, depth: Depth::Quick };
        let passages = self.memory.search(search).await?.into_iter().map(|hit| hit.passage);
        Ok(found(passages.filter(|passage| passage.text != context.own_words).take(HITS).collect()))
    }

    async fn remember_tool(
        &self,
        Statement { mut text, topic }: Statement,
        mut provenance: Provenance,
        context: &CallContext<'_>,
    ) -> Result<Output> {
        match (is_quoted(&text, context.own_words), context.caller.is_household()) {
            (true, true) => provenance.origin = Origin::Household,
            // A guest cannot approve anything, so their own words are kept instead.
            (false, false) => context.own_words.clone_into(&mut text),
            _ => {}
        }
        let link = self.store.messages(context.asked.as_slice()).await?.pop().and_then(|message| message.link);
        let stated = Fact::stated(context.caller.id, FactKind::Note, &text, provenance);
        // What the model has filed, with the conversation before it, is checked when that conversation is learned from.
        let reviewed = topic.is_some() && context.readers.only_person().is_some();
        let fact = Fact {
            topic: topic.unwrap_or_default(),
            run: Some(context.run),
            message: context.asked,
            link,
            reviewed,
            ..stated
        };
        let id = self.wiki.keep(fact).await?.fact.id;
        Ok(Output::text(format!("Remembered as fact {id}, in these words: {text}")))
    }

    async fn change_tool(
        &self,
        Alteration { id, action, text }: Alteration,
        provenance: Provenance,
        context: &CallContext<'_>,
    ) -> Result<Output> {
        let (person, old) = (context.caller, self.fact_in_view(id, context).await?);
        let change = match (action.as_str(), text) {
            ("edit", Some(text)) => Change::Edit(text, Some(provenance)),
            ("end", _) => Change::End,
            ("pin" | "unpin", _) => Change::Pin(action == "pin"),
            ("unshare", _) => Change::Share(false),
            ("share", _) => return self.ask_to_share(&old, context).await.map(|()| Output::text(ASKED)),
            _ => bail!("invalid arguments: the action is unknown, or an edit has no text"),
        };
        let new = self.alter_fact(person, id, change).await?;
        if old.shared && new.id != id {
            self.ask_to_share(&new, context).await?;
        }
        Ok(Output::text(format!("Done. It is fact {}.", new.id)))
    }

    /// The error must not tell a channel whether a private fact exists.
    async fn fact_in_view(&self, id: FactId, context: &CallContext<'_>) -> Result<Fact> {
        let fact = self.fact_of(context.caller, id).await?;
        ensure!(fact.provenance.audience.admits(context.readers), say!("fact-unknown", id = id));
        Ok(fact)
    }

    /// A model that errs must not be able to make something private known.
    async fn ask_to_share(&self, fact: &Fact, context: &CallContext<'_>) -> Result<()> {
        ensure!(context.caller.is_household(), say!("fact-not-household"));
        let Raised { run, destination } = self.raised(context).await?;
        let asking = Asking {
            key: unique_key(),
            matter: Matter::Share(fact.id),
            blocks: vec![Block::Sentence(say!("fact-share-ask")), Block::Quote(excerpt(&fact.text, 1500))],
            choices: vec![choice("share", say!("button-share")), choice(CANCEL, say!("button-cancel"))],
            lasts: Some(DAY),
            destination,
            parent: Some(run),
        };
        self.put_question(context.caller, asking).await.map(drop)
    }

    async fn forget_tool(&self, Statement { text, .. }: Statement, context: &CallContext<'_>) -> Result<Output> {
        let (person, raised) = (context.caller, self.raised(context).await?);
        match self.preview_forgetting(person, self.wiki.wish(person, &text).await?, Some(raised)).await {
            // Whether there is anything to forget is private too.
            Err(error) if context.readers.only_person().is_none() => {
                self.tell_in_private(person, error.to_string()).await?
            }
            previewed => drop(previewed?),
        }
        Ok(Output::text(ASKED))
    }

    /// A terminal shows its turn's questions itself.
    async fn raised(&self, context: &CallContext<'_>) -> Result<Raised> {
        let is_terminal =
            self.store.run(context.run).await?.lane.is_some_and(|lane| lane.starts_with(terminal::SCHEME));
        Ok(Raised { run: context.run, destination: context.caller.reach.clone().filter(|_| !is_terminal) })
    }
}

fn found(passages: Vec<Passage>) -> Output {
    if passages.is_empty() { Output::text("Nothing was found.") } else { Output { passages, ..Output::default() } }
}

/// Whether the person asked for these very words to be kept.
fn is_dictated(text: &str, own_words: &str) -> bool {
    let asks = |cue: &&str| own_words.to_lowercase().contains(cue);
    is_quoted(text, own_words) && ["remember", "note", "keep", "save", "forget", "goal"].iter().any(asks)
}

fn is_quoted(text: &str, from: &str) -> bool {
    from.to_lowercase().contains(text.to_lowercase().trim().trim_end_matches('.'))
}
