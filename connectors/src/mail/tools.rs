//! The model's way to mail.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use async_trait::async_trait;
use futures::FutureExt;
use jiff::tz::TimeZone;
use matins_config::{Config, MailSettings, say};
use matins_skills::{CallContext, Output, Permit, Plan, Risk, ToolSpec, arguments, spec, text_parameter};
use matins_store::Person;
use serde::Deserialize;
use serde_json::{Value, json};

use super::compose::Draft;
use super::inbox::since;
use super::message::{MailId, text_of};
use super::session::{INBOX, bare, quoted};
use crate::errands::usable;
use crate::tool::Service;
use crate::{Errands, Heading};

const LISTED: usize = 25;

pub(crate) struct Tools(pub Arc<Errands>);

#[derive(Deserialize)]
struct Search {
    text: Option<String>,
    from: Option<String>,
    days: Option<u16>,
    folder: Option<String>,
    #[serde(default)]
    unread: bool,
}

#[derive(Deserialize)]
struct One {
    id: String,
    #[serde(default)]
    from: usize,
    flag: Option<bool>,
    folder: Option<String>,
}

fn account<'a>(config: &'a Config, input: &Value, person: &Person) -> Result<&'a MailSettings> {
    let accounts = usable(&config.settings.mail, person);
    // An id decides, since another account may have a message of the same number.
    let id = ["id", "reply_to"].iter().find_map(|key| MailId::read(input[key].as_str()?).ok());
    let wanted = id.as_ref().map(|id| id.account.as_str()).or(input["account"].as_str());
    let found = accounts.iter().find(|it| wanted.is_none_or(|wanted| wanted.eq_ignore_ascii_case(&bare(&it.address))));
    found.copied().with_context(|| {
        format!("This person's mail accounts are: {:?}.", Vec::from_iter(accounts.iter().map(|it| bare(&it.address))))
    })
}

#[async_trait]
impl Service for Tools {
    fn specs(&self) -> Vec<ToolSpec> {
        let (text, id, account) = (
            text_parameter(""),
            text_parameter("From mail_search."),
            text_parameter("Its address, if there are several."),
        );
        let (flag, number) = (json!({ "type": "boolean" }), json!({ "type": "integer" }));
        let answered = text_parameter("The id of the mail that it answers.");
        let message =
            json!({ "to": text, "cc": text, "subject": text, "body": text, "reply_to": answered, "account": account });
        let search =
            json!({ "text": text, "from": text, "unread": flag, "days": number, "folder": text, "account": account });
        vec![
            spec(
                "mail_search",
                "Search or triage email in the inbox, newest first, each with its importance. Marks nothing read.",
                search,
                &[],
            ),
            spec("mail_read", "Read one email, without marking it read.", json!({ "id": id, "from": number }), &["id"]),
            spec(
                "mail_sort",
                "Flag an email, or move it to a folder such as Archive.",
                json!({ "id": id, "flag": flag, "folder": text }),
                &["id"],
            ),
            spec("mail_draft", "Save an email as a draft.", message.clone(), &["to", "subject", "body"]),
            spec(
                "mail_send",
                "Send an email or a reply, once the person has approved it.",
                message,
                &["to", "subject", "body"],
            ),
        ]
    }

    async fn plan(&self, tool: &str, input: &Value, context: &CallContext<'_>) -> Result<Plan> {
        let config = self.0.config.get();
        let account = account(&config, input, context.caller)?;
        let realm = self.0.realm(&[account], context).await?;
        Ok(match tool {
            "mail_search" | "mail_read" => Plan::new(Risk::Read, realm, ""),
            "mail_sort" => Plan::new(Risk::Change, realm, arguments::<One>(input)?.id),
            "mail_draft" => {
                let draft: Draft = arguments(input)?;
                Plan::new(Risk::Change, realm, &draft.to).showing(say!("dry-run-draft"), &draft.shown(account)?)
            }
            _ => {
                let draft: Draft = arguments(input)?;
                let shown = self.0.smtp(account).and(draft.shown(account))?;
                self.0.ensure_unsent(&shown).await?;
                Plan { always_asks: true, ..Plan::new(Risk::Outward, realm, &draft.to) }
                    .showing(say!("dry-run-mail"), &shown)
            }
        })
    }

    async fn call(&self, tool: &str, input: &Value, context: &CallContext<'_>, _: Permit) -> Result<Output> {
        let (errands, config) = (&self.0, self.0.config.get());
        let account = account(&config, input, context.caller)?;
        Ok(match tool {
            "mail_search" => Output::outside(search(errands, account, arguments(input)?, context.zone).await?),
            "mail_draft" => errands
                .keep_draft(account, &arguments(input)?)
                .await
                .map(|()| Output::text("It is among the drafts."))?,
            "mail_send" => Output::text(errands.send_mail(account, &arguments(input)?).await?),
            _ => {
                let One { id, from, flag, folder } = arguments(input)?;
                let id = MailId::read(&id)?;
                errands
                    .with_mailbox(account, move |mut mailbox| {
                        async move {
                            match tool {
                                "mail_sort" => {
                                    mailbox.sort(&id, flag, folder.as_deref()).await.map(|()| Output::text("Done."))
                                }
                                _ => Ok(Output::outside(Output::part(&text_of(&mailbox.read(&id).await?), from).text)),
                            }
                        }
                        .boxed()
                    })
                    .await?
            }
        })
    }
}

async fn search(
    errands: &Errands,
    account: &MailSettings,
    Search { text, from, days, folder, unread }: Search,
    zone: &TimeZone,
) -> Result<String> {
    let mut criteria = vec![if unread { "UNSEEN" } else { "ALL" }.to_owned()];
    criteria.extend(
        text.iter().flat_map(|text| text.split_whitespace()).take(10).map(|word| format!("TEXT {}", quoted(word))),
    );
    criteria.extend(from.map(|from| format!("FROM {}", quoted(&from))));
    criteria.extend(days.map(|days| since(Duration::from_hours(24) * days.into())));
    let (count, headings) = errands
        .with_mailbox(account, |mut mailbox| {
            async move {
                let folder = folder.as_deref().unwrap_or(INBOX);
                let (validity, numbers) = mailbox.search(folder, &criteria.join(" ")).await?;
                Ok((
                    numbers.len(),
                    mailbox.headings(folder, validity, &numbers[numbers.len().saturating_sub(LISTED)..]).await?,
                ))
            }
            .boxed()
        })
        .await?;
    let line = |it: &Heading| {
        let (time, state) =
            (it.time.timestamp().to_zoned_datetime(zone.clone()), if it.is_unread { ", unread" } else { "" });
        format!(
            "\nid {} · {} · {:?}{state} · {} · {}",
            it.id,
            time.strftime("%F %H:%M"),
            it.importance,
            it.from,
            it.subject
        )
    };
    Ok(headings
        .iter()
        .map(line)
        .fold(format!("{count} found in {}.", bare(&account.address)), |text, line| text + &line))
}
