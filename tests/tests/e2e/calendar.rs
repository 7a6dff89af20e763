//! Calendars: recurrence, zones, CalDAV against Radicale, and what draws on them.

use matins_tests::discord::DM;
use matins_tests::{Scene, assert_has, assert_lacks, assert_one_sentence, public_data, scenario};
use serde_json::json;

pub fn calendar(events: &[&str]) -> String {
    let events: String = events
        .iter()
        .enumerate()
        .map(|(at, lines)| {
            format!(
                "BEGIN:VEVENT\n{}{lines}\nEND:VEVENT\n",
                if lines.contains("UID:") { String::new() } else { format!("UID:e{at}\n") }
            )
        })
        .collect();
    format!("BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:test\n{events}END:VCALENDAR\n")
}

pub fn intricate_calendar() -> String {
    let zone = "BEGIN:VTIMEZONE\nTZID:Customized Time Zone\n\
        BEGIN:STANDARD\nDTSTART:16010101T020000\nTZOFFSETFROM:-0400\nTZOFFSETTO:-0500\n\
        RRULE:FREQ=YEARLY;BYDAY=1SU;BYMONTH=11\nEND:STANDARD\n\
        BEGIN:DAYLIGHT\nDTSTART:16010101T020000\nTZOFFSETFROM:-0500\nTZOFFSETTO:-0400\n\
        RRULE:FREQ=YEARLY;BYDAY=2SU;BYMONTH=3\nEND:DAYLIGHT\nEND:VTIMEZONE\nEND:VCALENDAR";
    let text = calendar(&[
        "UID:w\nSUMMARY:Weekly\nSEQUENCE:1\nDTSTART;TZID=W. Europe Standard Time:20150105T090000\nDURATION:PT30M\n\
         RRULE:FREQ=WEEKLY;UNTIL=20270412T070000Z\nEXDATE:20270322T080000Z",
        "UID:w\nSUMMARY:Moved\nSEQUENCE:4\nRECURRENCE-ID;TZID=W. Europe Standard Time:20270329T090000\n\
         DTSTART:20270330T120000Z\nDTEND:20270330T130000Z",
        "UID:w\nSTATUS:CANCELLED\nRECURRENCE-ID;TZID=Europe/Berlin:20270405T090000\n\
         DTSTART;TZID=Europe/Berlin:20270405T090000",
        "SUMMARY:Skipped hour\nDTSTART;TZID=Europe/Berlin:20270328T023000",
        "SUMMARY:Trip\nDTSTART;VALUE=DATE:20270313\nDTEND;VALUE=DATE:20270316",
        "SUMMARY:Ends at midnight\nDTSTART:20270314T220000\nDTEND:20270315T000000",
        "SUMMARY:Custom\nDTSTART;TZID=Customized Time Zone:20270320T090000\n\
         DTEND;TZID=Customized Time Zone:20270320T100000",
    ]);
    text.replace("END:VCALENDAR", zone).replace('\n', "\r\n")
}

fn use_file(s: &Scene, zone: &str, text: &str) {
    s.write("work.ics", text);
    s.prepend_setting(&format!("timezone = '{zone}'"));
    s.add_settings(&format!("[[calendars]]\nurl = {:?}", s.path("work.ics")));
}

async fn agenda(s: &Scene, from: &str, to: &str) -> Vec<String> {
    let events = s.run(&["agenda", "--json", "--from", from, "--to", to]).await.json();
    events
        .as_array()
        .unwrap()
        .iter()
        .map(|it| ["start", "end", "title"].map(|key| it[key].as_str().unwrap()).join(" "))
        .collect()
}

fn id_in(listing: &str, words: &str) -> String {
    listing
        .lines()
        .find(|line| line.contains(words))
        .unwrap_or_else(|| panic!("{listing}"))
        .rsplit(' ')
        .next()
        .unwrap()
        .to_owned()
}

#[tokio::test]
async fn exceptions_moved_events_and_zones_are_placed_as_their_calendars_mean_them() {
    scenario(async |s| {
        let text = intricate_calendar();
        use_file(s, "Europe/Berlin", &text);
        assert_eq!(
            agenda(s, "2027-03-15", "2027-05-01").await,
            [
                "2027-03-13 2027-03-16 Trip",
                "2027-03-15T09:00:00+01:00 2027-03-15T09:30:00+01:00 Weekly",
                "2027-03-20T14:00:00+01:00 2027-03-20T15:00:00+01:00 Custom",
                "2027-03-28T03:30:00+02:00 2027-03-28T03:30:00+02:00 Skipped hour",
                "2027-03-30T14:00:00+02:00 2027-03-30T15:00:00+02:00 Moved",
                "2027-04-12T09:00:00+02:00 2027-04-12T09:30:00+02:00 Weekly",
            ]
        );
        s.write("work.ics", &text[..text.len() / 2]);
        let outcome = s.run(&["agenda", "--from", "2027-03-15"]).await;
        assert_one_sentence(&outcome.failed(), &["work", "not a whole one", "last held"]);
        assert_has(&outcome.stdout, "Weekly");
        assert_one_sentence(&s.run(&["agenda", "--from", "03/04/27"]).await.failed(), &["no date"]);
    })
    .await;
}

#[tokio::test]
async fn the_public_recurrence_cases_and_a_real_calendar_are_read() {
    scenario(async |s| {
        /// By their place in the file. docs/errands.md gives the reasons.
        const KNOWN: [usize; 6] = [76, 77, 79, 142, 143, 145];
        let Some(data) = public_data("calendars") else { return };
        let text = std::fs::read_to_string(data.join("icalrecur_test.txt")).unwrap();
        let field = |name: &'static str| text.lines().filter_map(move |line| line.strip_prefix(name));
        let events: Vec<_> = field("RRULE:")
            .zip(field("DTSTART:"))
            .enumerate()
            .map(|(at, (rule, start))| format!("SUMMARY:{at}\nDTSTART:{start}\nRRULE:{rule}"))
            .collect();
        use_file(s, "UTC", &calendar(&Vec::from_iter(events.iter().map(String::as_str))));
        let found = agenda(s, "1900-01-01", "2099-01-01").await;
        let mut wrong = Vec::new();
        for (at, expected) in field("INSTANCES:").enumerate() {
            let starts = found
                .iter()
                .filter(|line| line.ends_with(&format!(" {at}")))
                .map(|line| line.split([' ', '+']).next().unwrap().replace(['-', ':'], ""));
            let starts = Vec::from_iter(starts).join(",");
            if starts != expected.replace('Z', "") {
                eprintln!("{}\n{expected:.150}\n{starts:.150}", events[at]);
                wrong.push(at);
            }
        }
        assert_eq!(wrong, KNOWN);
        s.write("work.ics", std::fs::read(data.join("Germany_Holidays.ics")).unwrap());
        assert_eq!(agenda(s, "2019-01-01", "2019-01-06").await, ["2019-01-01 2019-01-02 New Year's Day"]);
    })
    .await;
}

#[tokio::test]
async fn events_on_a_real_server_are_made_moved_and_deleted_after_a_preview() {
    scenario(async |s| {
        let Some(radicale) = s.radicale().await else { return };
        s.prepend_setting("timezone = 'Europe/Berlin'");
        let series = "UID:choir\nSUMMARY:Choir\nDESCRIPTION:Bring the score\n\
            DTSTART;TZID=Europe/Berlin:20300107T100000\n\
            DTEND;TZID=Europe/Berlin:20300107T120000\nRRULE:FREQ=DAILY;COUNT=3";
        radicale.ask("PUT", "choir.ics", &calendar(&[series])).await;
        let (id, preview) =
            s.request("calendar_create", json!({ "title": "Dentist; left, lower", "start": "2030-01-07T14:00" })).await;
        assert_has(&preview, "Mon 2030-01-07 14:00–15:00 Dentist");
        assert_eq!(agenda(s, "2030-01-07", "2030-01-08").await.len(), 1);
        s.decide(&id, "approve").await;
        let free = s.call("calendar_free", json!({ "start": "2030-01-07", "end": "2030-01-08", "minutes": 90 })).await;
        assert_eq!(free, "Mon 2030-01-07 12:00–14:00\nMon 2030-01-07 15:00–18:00");

        let listing = s.call("calendar_events", json!({ "start": "2030-01-07" })).await;
        for (tool, words) in
            [("calendar_move", "01-08"), ("calendar_delete", "01-09"), ("calendar_delete", "Dentist; left, lower")]
        {
            let (id, _) = s.request(tool, json!({ "id": id_in(&listing, words), "start": "2030-01-10T08:00" })).await;
            assert_has(&s.decide(&id, "approve").await, "Done");
        }
        assert_eq!(
            agenda(s, "2030-01-01", "2030-02-01").await,
            [
                "2030-01-07T10:00:00+01:00 2030-01-07T12:00:00+01:00 Choir",
                "2030-01-10T08:00:00+01:00 2030-01-10T10:00:00+01:00 Choir"
            ]
        );
        assert_eq!(radicale.ask("GET", "choir.ics", "").await.matches("Bring the score").count(), 2);

        let (id, _) =
            s.request("calendar_delete", json!({ "id": id_in(&listing, "01-07 10:00"), "series": true })).await;
        radicale.ask("PUT", "choir.ics", &calendar(&[&series.replace("T10", "T11")])).await;
        assert_has(&s.decide(&id, "approve").await, "changed meanwhile");
        s.model.says("OK");
        assert_has(&s.run(&["doctor"]).await.stdout, "calendar · 127.0.0.1 has one event");
    })
    .await;
}

#[tokio::test]
async fn events_feed_today_insights_and_speaking_first_and_stay_their_owners() {
    scenario(async |s| {
        if !s.fake_clock("2030-01-07T09:00:00Z") {
            return;
        }
        use_file(
            s,
            "UTC",
            &calendar(&[
                "SUMMARY:Notary\nDTSTART:20300107T130000Z\nDURATION:PT2H",
                "SUMMARY:Vet\nDTSTART:20300107T140000Z\nDURATION:PT1H",
            ]),
        );
        assert_has(&s.run(&["today"]).await.ok(), "13:00–15:00 Notary");
        assert_eq!(s.run(&["insights", "--json"]).await.json()["calendar_hours"]["coming"], 3.0);
        s.serve().await;
        s.run(&["jobs", "run", "speak-first"]).await.ok();
        assert_has(&s.discord.alert(DM, "overlap").await.words(), "Vet");
        s.discord.settles(DM, "whatever else was due", |_| true).await;
    })
    .await;
}

#[tokio::test]
async fn an_invitation_that_one_has_declined_is_left_out() {
    scenario(async |s| {
        let event = |title, who| {
            format!("SUMMARY:{title}\nDTSTART:20300107T130000Z\nATTENDEE;PARTSTAT=DECLINED:mailto:{who}@example.org")
        };
        use_file(s, "UTC", &calendar(&[&event("Declined", "Owner"), &event("Kept", "other")]));
        s.add_settings("user = 'owner@example.org'");
        assert_eq!(
            agenda(s, "2030-01-07", "2030-01-08").await,
            ["2030-01-07T13:00:00+00:00 2030-01-07T13:00:00+00:00 Kept"]
        );
    })
    .await;
}

#[tokio::test]
async fn always_allow_covers_new_events_in_one_calendar_and_no_move_or_deletion() {
    scenario(async |s| {
        let Some(radicale) = s.radicale().await else { return };
        let work = matins_tests::services::http()
            .request("MKCALENDAR".parse().unwrap(), radicale.calendar.replace("home", "work"));
        work.basic_auth("olive", Some(matins_tests::services::PASSWORD))
            .send()
            .await
            .unwrap()
            .error_for_status()
            .unwrap();
        let event =
            |title: &str, calendar: &str| json!({ "title": title, "start": "2030-01-07T14:00", "calendar": calendar });
        let (id, question) = s.request("calendar_create", event("Dentist", "Home")).await;
        assert_has(&question, "covers calendar_create for Home");
        s.decide(&id, "always").await;
        assert_has(&s.call("calendar_create", event("Vet", "Home")).await, "Done");
        let (id, _) = s.request("calendar_create", event("Audit", "olive/work")).await;
        s.decide(&id, "reject").await;

        let vet = id_in(&s.call("calendar_events", json!({ "start": "2030-01-07" })).await, "Vet");
        for tool in ["calendar_move", "calendar_delete"] {
            let (id, question) = s.request(tool, json!({ "id": vet, "start": "2030-01-10T08:00" })).await;
            assert_lacks(&question.to_lowercase(), "always");
            s.decide(&id, "reject").await;
        }
        assert_eq!(agenda(s, "2030-01-07", "2030-01-08").await.len(), 2);
    })
    .await;
}
