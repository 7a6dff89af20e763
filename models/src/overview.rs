//! The models in use, as the owner may see them. No key is in it.

use matins_config::Role;
use serde::Serialize;

use crate::Models;

#[derive(Clone, Debug, Serialize)]
pub struct ModelOverview {
    pub name: String,
    pub roles: Vec<Role>,
    pub local: bool,
    pub free: bool,
    /// It has failed, and others are tried first.
    pub resting: bool,
    #[serde(flatten)]
    pub endpoint: Endpoint,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Endpoint {
    pub address: Option<String>,
    pub key_name: Option<String>,
    pub has_key: bool,
}

impl Models {
    pub async fn overview(&self) -> Vec<ModelOverview> {
        let current = self.current.get();
        let members = current.lineup().await.members.iter().map(|member| ModelOverview {
            name: member.provider.name(),
            roles: member.settings.roles.clone(),
            local: member.terms().local,
            free: member.is_free(),
            resting: member.is_resting(),
            endpoint: member.provider.endpoint(),
        });
        members.collect()
    }
}
