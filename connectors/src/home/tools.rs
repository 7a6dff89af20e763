//! The model's way to the home.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use matins_config::{HomeSettings, say};
use matins_skills::{CallContext, Output, Permit, Plan, Risk, ToolSpec, arguments, spec, text_parameter};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::devices::{Device, meant};
use crate::Errands;
use crate::errands::usable;
use crate::tool::Service;

const MOST_LISTED: usize = 80;
const MOST_AT_ONCE: usize = 40;
/// With these, a call would reach other devices than those that were shown.
const OTHER_TARGETS: [&str; 6] = ["entity_id", "device_id", "area_id", "floor_id", "label_id", "target"];
/// A device is given this long, that many times, to report its new state.
const SETTLING: (Duration, usize) = (Duration::from_millis(200), 20);

pub(crate) struct Tools(pub Arc<Errands>);

#[derive(Deserialize)]
struct Control {
    #[serde(deserialize_with = "matins_config::one_or_more")]
    targets: Vec<String>,
    service: String,
    #[serde(default)]
    data: serde_json::Map<String, Value>,
}

impl Control {
    fn service(&self) -> &str {
        self.service.rsplit('.').next().unwrap_or_default()
    }
}

impl Tools {
    /// Only a device's own domain is called, and only with a service that it has.
    async fn targets(&self, home: &HomeSettings, control: &Control) -> Result<Vec<Device>> {
        ensure!(home.control, "Devices can only be read. The owner can allow more with `control = true` under [home].");
        ensure!(
            OTHER_TARGETS.iter().all(|key| !control.data.contains_key(*key)),
            "Name the devices in targets, not in data."
        );
        let (devices, services) = tokio::try_join!(self.0.devices(home), self.0.ask_home(home, "services", None))?;
        let offers = |domain: &str| {
            services
                .as_array()
                .into_iter()
                .flatten()
                .any(|it| it["domain"] == domain && it["services"].get(control.service()).is_some())
        };
        let is_meant = |domain: &str| {
            control.service.split_once('.').is_none_or(|(wanted, _)| wanted == domain || wanted == "homeassistant")
        };
        let (able, mut targets) =
            (Vec::from_iter(devices.iter().filter(|it| offers(it.domain()) && is_meant(it.domain()))), Vec::new());
        ensure!(!able.is_empty(), "No device has the service {}.", control.service);
        for target in &control.targets {
            for device in meant(&able, target)? {
                targets.extend((!targets.contains(device)).then(|| device.clone()));
            }
        }
        ensure!((1..=MOST_AT_ONCE).contains(&targets.len()), "Give from one to {MOST_AT_ONCE} devices.");
        Ok(targets)
    }

    /// What a call returns proves nothing, so the state is read back. Gives whether it failed, and a line.
    async fn work(&self, home: &HomeSettings, control: &Control, before: &Device) -> (bool, String) {
        let mut body = control.data.clone();
        body.insert("entity_id".to_owned(), json!(before.entity_id));
        let work = async {
            self.0
                .ask_home(home, &format!("services/{}/{}", before.domain(), control.service()), Some(body.into()))
                .await?;
            let is_there =
                matches!((control.service(), before.state.as_str()), ("turn_on", "on") | ("turn_off", "off"))
                    && control.data.is_empty();
            let mut now = before.clone();
            for _ in 0..SETTLING.1 {
                now = Device {
                    area: now.area,
                    ..serde_json::from_value(
                        self.0.ask_home(home, &format!("states/{}", before.entity_id), None).await?,
                    )?
                };
                if is_there || now != *before && !now.is_changing() {
                    break;
                }
                sleep(SETTLING.0).await;
            }
            anyhow::Ok(if now == *before { say!("home-unchanged", device = now.line()) } else { now.line() })
        };
        work.await.map_or_else(|error| (true, format!("{}: {error:#}", before.label())), |line| (false, line))
    }

    async fn list(&self, home: &HomeSettings, query: &str) -> Result<Output> {
        let (mut devices, mut lines) = (self.0.devices(home).await?, Vec::new());
        let areas = std::collections::BTreeSet::from_iter(devices.iter().filter_map(|it| it.area.clone()));
        devices.retain(|device| device.matches(query));
        let (more, mut is_outside) = (devices.len().saturating_sub(MOST_LISTED), false);
        for device in devices.iter().take(MOST_LISTED) {
            lines.push(device.line());
            is_outside |= device.has_prose();
            if device.domain() == "todo" && !query.is_empty() {
                let found = self
                    .0
                    .ask_home(
                        home,
                        "services/todo/get_items?return_response",
                        Some(json!({ "entity_id": device.entity_id })),
                    )
                    .await?;
                let items = found["service_response"][&device.entity_id]["items"].as_array().into_iter().flatten();
                lines
                    .extend(items.map(|item| {
                        format!("- {} ({})", item["summary"], item["status"].as_str().unwrap_or_default())
                    }));
            }
        }
        lines.push(format!("{more} more match. Areas: {}", Vec::from_iter(areas).join(", ")));
        Ok(if is_outside { Output::outside(lines.join("\n")) } else { Output::text(lines.join("\n")) })
    }
}

#[async_trait]
impl Service for Tools {
    fn specs(&self) -> Vec<ToolSpec> {
        let target = text_parameter(
            "An entity id, a name, or an area and a kind such as \"kitchen lights\". Never guess which is meant.",
        );
        let service = text_parameter(
            "Such as turn_on, turn_off, lock, open_cover, set_temperature, media_pause, start (a timer), \
             add_item (a to-do list).",
        );
        let data = json!({ "type": "object", "additionalProperties": true });
        vec![
            spec(
                "home_states",
                "Read smart home devices in Home Assistant: lights, sensors, locks, media, timers, \
                 to-do and shopping lists, areas.",
                json!({ "query": text_parameter("Words of a name, a kind or an area.") }),
                &[],
            ),
            spec(
                "home_control",
                "Control smart home devices: turn on or off, lock, play media, start a timer, add to a to-do list.",
                json!({ "targets": { "type": "array", "items": target }, "service": service, "data": data }),
                &["targets", "service"],
            ),
        ]
    }

    /// It reads which devices there are, and sends none of the model's words.
    async fn plan(&self, tool: &str, input: &Value, context: &CallContext<'_>) -> Result<Plan> {
        let config = self.0.config.get();
        let homes = usable(&config.settings.home, context.caller);
        let realm = self.0.realm(&homes, context).await?;
        if tool == "home_states" {
            return Ok(Plan::new(Risk::Read, realm, ""));
        }
        let control: Control = arguments(input)?;
        let targets = self.targets(homes[0], &control).await?;
        let data = if control.data.is_empty() { String::new() } else { format!(" {}", json!(control.data)) };
        let lines =
            Vec::from_iter(targets.iter().map(|device| format!("{}{data}: {}", control.service(), device.label())))
                .join("\n");
        let plan = Plan::new(if targets.len() > 1 { Risk::Outward } else { Risk::Change }, realm, "");
        Ok(Plan { always_asks: targets.iter().any(Device::always_asks), ..plan }.showing(say!("dry-run-home"), &lines))
    }

    async fn call(&self, tool: &str, input: &Value, _: &CallContext<'_>, permit: Permit) -> Result<Output> {
        let config = self.0.config.get();
        let home = config.settings.home.as_ref().context("That service is not set up.")?;
        if tool == "home_states" {
            return self.list(home, input["query"].as_str().unwrap_or_default()).await;
        }
        let control = arguments(input)?;
        let (targets, mut work) = (self.targets(home, &control).await?, Vec::new());
        ensure!(
            permit.is_approved || !targets.iter().any(Device::always_asks),
            "The devices have changed meanwhile. Call again."
        );
        targets.iter().for_each(|device| work.push(self.work(home, &control, device)));
        let (failures, lines): (Vec<_>, Vec<_>) = futures::future::join_all(work).await.into_iter().unzip();
        let receipt = say!("receipt-done", receipt = permit.receipt, action = format!("{tool} {}", control.service()))
            + &String::from_iter(lines.iter().map(|line| format!(" · `{}`", line.replace('`', "'"))));
        let output = if targets.iter().any(|it| it.domain() == "media_player") {
            Output::outside(lines.join("\n"))
        } else {
            Output::text(lines.join("\n"))
        };
        Ok(Output { is_error: failures.contains(&true), receipt: Some(receipt), ..output })
    }
}
