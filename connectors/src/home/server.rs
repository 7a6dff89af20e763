//! Its REST API.

use anyhow::Result;
use futures::FutureExt;
use matins_config::{HomeSettings, say};
use serde_json::{Value, json};

use super::devices::Device;
use crate::Errands;

const SERVICE: &str = "Home Assistant";
/// The REST API has no other way to the areas.
const AREAS: &str =
    "[{% for a in areas() %}{{ [area_name(a), area_entities(a)] | tojson }}{{ ',' if not loop.last }}{% endfor %}]";

impl Errands {
    /// With a body, it is posted.
    pub(super) async fn ask_home(&self, home: &HomeSettings, path: &str, body: Option<Value>) -> Result<Value> {
        let (url, client) = (format!("{}/api/{path}", home.url.as_str().trim_end_matches('/')), matins_host::http());
        let request = body
            .map_or_else(|| client.get(&url), |body| client.post(&url).json(&body))
            .bearer_auth(self.filled(&home.token)?);
        self.breakers.guard(SERVICE, crate::web::fetch_json(request).boxed()).await
    }

    /// By their ids. They have no areas if the token is not an administrator's.
    pub(super) async fn devices(&self, home: &HomeSettings) -> Result<Vec<Device>> {
        let states = self.ask_home(home, "states", None).await?;
        let areas = self.ask_home(home, "template", Some(json!({ "template": AREAS }))).await.unwrap_or_default();
        let areas: Vec<(String, Vec<String>)> = serde_json::from_value(areas).unwrap_or_default();
        let mut devices: Vec<Device> = serde_json::from_value(states)?;
        for device in &mut devices {
            device.area = areas.iter().find(|(_, ids)| ids.contains(&device.entity_id)).map(|(name, _)| name.clone());
        }
        devices.sort_by(|a, b| a.entity_id.cmp(&b.entity_id));
        Ok(devices)
    }

    pub(crate) async fn examine_home(&self, home: &HomeSettings) -> Result<String> {
        let count = self.devices(home).await?.len();
        Ok(if home.control { say!("check-home", count = count) } else { say!("check-home-read", count = count) })
    }
}
