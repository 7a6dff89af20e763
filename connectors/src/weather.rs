//! Forecasts from Open-Meteo.

use std::sync::Arc;

use anyhow::{Context, Result};
use async_trait::async_trait;
use futures::FutureExt;
use jiff::civil::Date;
use matins_config::{WeatherSettings, say};
use matins_skills::{CallContext, Output, Permit, Plan, Realm, Risk, ToolSpec, spec, text_parameter};
use serde_json::{Value, json};
use url::Url;

use crate::Errands;
use crate::breaker::Declined;
use crate::tool::{Service, one_line};
use crate::web::fetch_json;

const SERVICE: &str = "Open-Meteo";
const FORECASTS: &str = "https://api.open-meteo.com";
/// Each with what the search calls it.
const ABBREVIATIONS: &str = "\
    uk gb,usa us,al alabama,ak alaska,az arizona,ar arkansas,ca california,\
    co colorado,ct connecticut,de delaware,dc district of columbia,fl florida,ga georgia,hi hawaii,\
    id idaho,il illinois,in indiana,ia iowa,ks kansas,ky kentucky,la louisiana,\
    me maine,md maryland,ma massachusetts,mi michigan,mn minnesota,ms mississippi,mo missouri,\
    mt montana,ne nebraska,nv nevada,nh new hampshire,nj new jersey,nm new mexico,ny new york,\
    nc north carolina,nd north dakota,oh ohio,ok oklahoma,or oregon,pa pennsylvania,ri rhode island,\
    sc south carolina,sd south dakota,tn tennessee,tx texas,ut utah,vt vermont,va virginia,\
    wa washington,wv west virginia,wi wisconsin,wy wyoming";
const PLACES: &str = "https://geocoding-api.open-meteo.com";
const DAILY: [&str; 4] = ["weather_code", "temperature_2m_min", "temperature_2m_max", "precipitation_sum"];
const MOST_DAYS: u64 = 16;

pub(crate) struct Tools(pub Arc<Errands>);

fn address(settings: &WeatherSettings, usual: &str, path: &str) -> String {
    format!("{}/v1/{path}", settings.url.as_ref().map_or(usual, Url::as_str).trim_end_matches('/'))
}

/// By the WMO's codes.
fn sky(code: Option<u64>) -> String {
    match code {
        Some(0 | 1) => say!("weather-clear"),
        Some(2) => say!("weather-partly"),
        Some(3) => say!("weather-overcast"),
        Some(45 | 48) => say!("weather-fog"),
        Some(56 | 57 | 66 | 67) => say!("weather-ice"),
        Some(51..=55) => say!("weather-drizzle"),
        Some(61..=65 | 80..=82) => say!("weather-rain"),
        Some(71..=77 | 85 | 86) => say!("weather-snow"),
        Some(95..) => say!("weather-thunder"),
        _ => "?".to_owned(),
    }
}

/// Its name, latitude and longitude. The search takes a name alone, so what follows a comma chooses among its results.
async fn locate(settings: &WeatherSettings, place: &str) -> Result<(String, f64, f64)> {
    let (town, region) =
        place.split_once(',').map_or((place.trim(), ""), |(town, region)| (town.trim(), region.trim()));
    if let (Ok(latitude), Ok(longitude)) = (town.parse(), region.parse()) {
        return Ok((place.to_owned(), latitude, longitude));
    }
    let found = fetch_json(
        matins_host::http().get(address(settings, PLACES, "search")).query(&[("name", town), ("count", "20")]),
    )
    .await?;
    let lies_there = |it: &&Value| {
        let names = Vec::from_iter(
            ["admin1", "admin2", "country", "country_code"]
                .iter()
                .filter_map(|key| Some(it[key].as_str()?.to_lowercase())),
        );
        let is_named = |part: &str| {
            let spelt_out = ABBREVIATIONS.split(',').find_map(|entry| entry.strip_prefix(part)?.strip_prefix(' '));
            names.iter().any(|name| name == part || Some(name.as_str()) == spelt_out)
        };
        region.to_lowercase().split(',').map(str::trim).filter(|part| !part.is_empty()).all(is_named)
    };
    let read = |it: &Value| {
        let name =
            Vec::from_iter(["name", "admin1", "country_code"].iter().filter_map(|key| it[key].as_str())).join(", ");
        Some((one_line(&name, 80), it["latitude"].as_f64()?, it["longitude"].as_f64()?))
    };
    let unknown = || Declined(say!("weather-no-place", place = one_line(place, 80)));
    Ok(found["results"].as_array().into_iter().flatten().find(lies_there).and_then(read).ok_or_else(unknown)?)
}

impl Errands {
    /// A line for the place, and one for each day from today on. None if no weather is set up.
    pub async fn forecast(&self, place: Option<&str>, days: u64) -> Result<Vec<String>> {
        let config = self.config.get();
        let Some(settings) = &config.settings.weather else { return Ok(Vec::new()) };
        let work = async {
            let (name, latitude, longitude) = locate(settings, place.unwrap_or(&settings.place)).await?;
            let request = matins_host::http()
                .get(address(settings, FORECASTS, "forecast"))
                .query(&[("latitude", latitude), ("longitude", longitude)]);
            let (scale, unit) = if settings.fahrenheit { ("fahrenheit", "°F") } else { ("celsius", "°C") };
            let request = request.query(&[
                ("daily", &*DAILY.join(",")),
                ("current", "temperature_2m"),
                ("timezone", "auto"),
                ("temperature_unit", scale),
            ]);
            let answer = fetch_json(request.query(&[("forecast_days", days.clamp(1, MOST_DAYS))])).await?;
            let number =
                |value: &Value| value.as_f64().map_or("?".to_owned(), |number| (number.round() as i64).to_string());
            let day = |(at, date): (usize, &Value)| {
                let [code, low, high, rain] = DAILY.map(|key| &answer["daily"][key][at]);
                let date = date.as_str()?.parse::<Date>().ok()?.strftime("%a %-d %b").to_string();
                Some(say!(
                    "weather-day",
                    date = date,
                    sky = sky(code.as_u64()),
                    low = number(low),
                    high = number(high),
                    unit = unit,
                    rain = number(rain)
                ))
            };
            let days = answer["daily"]["time"]
                .as_array()
                .with_context(|| say!("service-odd-answer"))?
                .iter()
                .enumerate()
                .filter_map(day);
            let now =
                say!("weather-now", place = name, degrees = number(&answer["current"]["temperature_2m"]), unit = unit);
            Ok([now].into_iter().chain(days).collect())
        };
        self.breakers.guard(SERVICE, work.boxed()).await
    }
}

#[async_trait]
impl Service for Tools {
    fn specs(&self) -> Vec<ToolSpec> {
        let properties = json!({ "place": text_parameter("By default, home."), "days": { "type": "integer" } });
        vec![spec("weather", "Get the weather now, and the forecast of temperature and rain.", properties, &[])]
    }

    /// The forecast for home tells where that is.
    async fn plan(&self, _: &str, input: &Value, context: &CallContext<'_>) -> Result<Plan> {
        let household = self.0.household().await?;
        Ok(Plan::new(
            Risk::Read,
            if input["place"].is_string() || household.admits(context.readers) { Realm::Web } else { Realm::Account },
            "",
        ))
    }

    async fn call(&self, _: &str, input: &Value, _: &CallContext<'_>, _: Permit) -> Result<Output> {
        Ok(Output::text(
            self.0.forecast(input["place"].as_str(), input["days"].as_u64().unwrap_or(3)).await?.join("\n"),
        ))
    }
}
