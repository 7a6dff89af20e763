//! The model and the services that the features are timed with. All answer at once.

use matins_tests::model::Step;
use matins_tests::services::PostOffice;
use matins_tests::{Scene, Site};
use serde_json::{Value, json};

const NOTHING_NEW: &str = r#"{"facts": [], "changes": [], "contradictions": []}"#;
const WEEK: &str = "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:1\nSUMMARY:Swim\nDTSTART:20250101T070000Z\nRRULE:FREQ=DAILY\n\
    END:VEVENT\nEND:VCALENDAR\n";
pub const PAGE: &str = "/tides";
pub const NOTE: &str = "# Shed\n\nThe spade hangs behind the door.";

/// The model calls a tool when it is told "Use TOOL [URL]", and ends each answer with "Soup" and a new number.
pub async fn set_up(s: &Scene) -> Site {
    let site = Site::start().await;
    site.page(PAGE, "text/html", &"<h1>Tides</h1><p>High water is at noon.</p>".repeat(200));
    s.model.always(|prompt| match (prompt.words().strip_prefix("Use "), prompt.tool_results().first()) {
        _ if prompt.context().is_empty() => Step::says(NOTHING_NEW),
        (Some(wish), None) => {
            let (tool, page) = wish.split_once(' ').unwrap_or((wish, ""));
            Step::calls(tool, arguments(tool, page))
        }
        (tool, result) => {
            // Nothing marks a refusal, so it is left to the reader to see one.
            tool.zip(result).inspect(|(tool, result)| eprintln!("{tool}: {:.120}", result.replace('\n', " ")));
            Step::says(&format!("Soup {}.", fastrand::u32(..)))
        }
    });
    s.write("week.ics", WEEK);
    s.write("note.md", NOTE);
    let story =
        |number| format!("<item><title>Story {number}</title><link>https://news.example/{number}</link></item>");
    let feed = format!("<rss version='2.0'><channel>{}</channel></rss>", (0..50).map(story).collect::<String>());
    let (calendar, feed) = (s.path("week.ics"), site.page("/rss", "text/xml", &feed));
    s.add_settings(&format!("[[calendars]]\nurl = {calendar:?}\n[news]\nfeeds = [{feed:?}]"));
    site
}

/// Mail is a real server with 1,000 messages.
pub async fn add_errands(s: &Scene, site: &Site) -> Option<PostOffice> {
    let daily = json!({
        "time": ["2030-01-05"], "weather_code": [71], "temperature_2m_min": [-3], "temperature_2m_max": [0],
        "precipitation_sum": [2],
    });
    site.page("/v1/forecast", "application/json", &json!({ "daily": daily }).to_string());
    let (origin, notes, hook) = (&site.origin, s.path("notes"), site.page("/water", "text/plain", ""));
    s.add_settings(&format!(
        "[tools]\norigins = [{origin:?}]\n[[notes]]\nfolder = {notes:?}\n[webhooks.outgoing]\ngarden = {hook:?}\n\
         [weather]\nplace = '39.8, -89.6'\nurl = {origin:?}\n[browser]\nprogram = {:?}\norigins = [{origin:?}]",
        matins_tests::program("chromium")
    ));
    let office = s.post_office().await?;
    for number in 0..1000 {
        office.deliver(&number.to_string(), &format!("From: shop@example.com\nSubject: Offer {number}\n\nBuy.\n"));
    }
    Some(office)
}

fn arguments(tool: &str, page: &str) -> Value {
    match tool {
        "write_file" => json!({ "path": "list.txt", "content": fastrand::u32(..).to_string() }),
        "shell" | "host_command" => json!({ "command": "true" }),
        "notes_add" => json!({ "title": "Shopping", "text": "- milk" }),
        "calendar_events" => json!({ "start": "2030-01-07", "end": "2030-01-14" }),
        "mail_search" => json!({ "text": "Offer 71" }),
        "web_fetch" | "browser_open" => json!({ "url": page }),
        "webhook" => json!({ "name": "garden" }),
        _ => json!({}),
    }
}
