//! What a token says about its bot. It needs no gateway session.

use anyhow::{Context, Result, bail};
use matins_config::{Config, Secret, say};
use serenity::all::{ApplicationFlags, CurrentApplicationInfo, UserId};

use crate::rest::{Rest, RestError};

pub(crate) const PATH: &str = "/oauth2/applications/@me";

/// React, view, send, embed, attach, read history, create public threads and send in threads; send voice messages;
/// connect, speak and use voice activity.
const INVITE_PERMISSIONS: u64 = 70_678_018_640_960;

const CONTENT_INTENT: ApplicationFlags =
    ApplicationFlags::GATEWAY_MESSAGE_CONTENT.union(ApplicationFlags::GATEWAY_MESSAGE_CONTENT_LIMITED);

#[derive(serde::Deserialize)]
pub struct Application(pub(crate) CurrentApplicationInfo);

impl Application {
    /// `None` if Discord refuses the token.
    pub async fn of(token: &Secret, config: &Config) -> Result<Option<Self>> {
        match Rest::new(token, config.secrets.get(crate::API_URL))?.get(PATH).await {
            Ok(application) => Ok(Some(application)),
            Err(RestError::Refused { status: 401, .. }) => Ok(None),
            Err(error) => bail!(say!("check-discord-unreached", cause = error)),
        }
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub(crate) fn owner(&self) -> Result<UserId> {
        let CurrentApplicationInfo { team, owner, .. } = &self.0;
        let owner = team.as_ref().map(|team| team.owner_user_id).or(owner.as_ref().map(|owner| owner.id));
        owner.with_context(|| say!("discord-no-owner"))
    }

    /// Or their id, if Discord does not give it.
    pub fn owner_name(&self) -> Result<String> {
        let (id, members) = (self.owner()?, self.0.team.iter().flat_map(|team| &team.members));
        let user = members.map(|member| &member.user).chain(&self.0.owner).find(|user| user.id == id);
        Ok(user.map_or(id.to_string(), |user| user.name.clone()))
    }

    pub fn reads_content(&self) -> bool {
        self.has_flag(CONTENT_INTENT)
    }

    pub(crate) fn has_flag(&self, any_of: ApplicationFlags) -> bool {
        self.0.flags.is_some_and(|flags| flags.intersects(any_of))
    }

    /// The page with the switches for its intents.
    pub fn portal_url(&self) -> String {
        format!("https://discord.com/developers/applications/{}/bot", self.0.id)
    }

    pub fn invite_url(&self) -> String {
        format!(
            "https://discord.com/oauth2/authorize?client_id={}&scope=bot+applications.commands\
             &permissions={INVITE_PERMISSIONS}",
            self.0.id
        )
    }
}
