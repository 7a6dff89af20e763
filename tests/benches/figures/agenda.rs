//! A week's agenda from a large calendar.

use matins_tests::scenario;

use crate::measure::{median, millis, report};

pub async fn run() {
    scenario(async |s| {
        let (mut random, mut text) = (fastrand::Rng::with_seed(5), "BEGIN:VCALENDAR\n".to_owned());
        for number in 0..10_000 {
            let day = jiff::civil::date(2017, 1, 1) + jiff::Span::new().days(random.i32(0..4000));
            let rules = ["WEEKLY;COUNT=40", "DAILY;INTERVAL=9", "WEEKLY;BYDAY=MO,TH;UNTIL=20290101T000000Z", "MONTHLY;BYDAY=2TU", "YEARLY"];
            let rule = rules.get(random.usize(..50)).map(|rule| format!("RRULE:FREQ={rule}\n")).unwrap_or_default();
            let start = format!("{}T{:02}0000", day.strftime("%Y%m%d"), random.u8(7..20));
            text += &format!("BEGIN:VEVENT\nUID:{number}\nSUMMARY:Meeting {number}\nDTSTART;TZID=W. Europe Standard Time:{start}\nDURATION:PT1H\n{rule}END:VEVENT\n");
        }
        s.write("large.ics", text + "END:VCALENDAR\n");
        s.add_settings(&format!("[[calendars]]\nurl = {:?}", s.path("large.ics")));
        for place in ["by itself", "while serving"] {
            let mut times = Vec::new();
            for week in 0..11 {
                let from = (jiff::civil::date(2027, 1, 4) + jiff::Span::new().weeks(week)).to_string();
                times.push(millis(async { s.run(&["agenda", "--json", "--from", &from]).await.ok() }).await);
            }
            report(format!("matins agenda among 10,000 events, {place}: the first, and the median"), format!("{:.0} ms, {:.0} ms", times[0], median(times.clone())));
            if place == "by itself" {
                s.serve().await;
            }
        }
    })
    .await;
}
