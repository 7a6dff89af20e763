//! What search finds: any script, a conversation's people and dates, a second hop, and nothing when nothing fits.

use jiff::{Timestamp, ToSpan, tz::TimeZone};
use matins_tests::{Scene, assert_has, assert_lacks, scenario};
use serde_json::json;

fn chat(messages: &[(&str, &str, &str)]) -> String {
    let line = |(at, (author, time, text))| {
        format!(
            "{}\n",
            json!({ "id": format!("m{at}"), "conversation": "family", "author": author, "time": time, "text": text })
        )
    };
    messages.iter().copied().enumerate().map(line).collect()
}

async fn import(s: &Scene, messages: &[(&str, &str, &str)]) {
    s.write("chat.jsonl", chat(messages));
    s.run(&["import", "chat", "chat.jsonl"]).await.ok();
}

#[tokio::test]
async fn keywords_are_found_in_every_script_and_form() {
    scenario(async |s| {
        let cases = [
            ("会议", "明天下午的会议改在三楼举行。"),
            ("猫", "邻居家养了一只小猫。"),
            ("서울", "어제 서울에서 친구를 만났다."),
            ("집", "저녁에는 집에 있을 거예요."),
            ("학교가", "학교는 아홉 시에 시작합니다."),
            ("ラーメン", "昨日はラーメンを食べました。"),
            ("ตลาด", "ฉันไปตลาดทุกวันเสาร์"),
            ("किताब", "यह किताब बहुत अच्छी है।"),
            ("книга", "Он подарил мне две книги."),
            ("cafe resume", "Bring your résumé to the café."),
            ("Crème", "A bowl of cre\u{300}me fraiche."),
            ("haus", "Die alten Häuser stehen an der Straße und sind nicht zu verkaufen."),
            ("hiking", "We hiked up the ridge."),
            ("max retry count", "Set `maxRetryCount` in the client."),
            ("parse_header", "fn parseHeader() is private."),
            ("xml", "Call parseXMLFile first."),
            ("80004005", "It stops with 0x80004005."),
            ("鹦鹉叫什么名字", "我们的鹦鹉叫小白。"),
            ("부산이 어디예요?", "부산은 남쪽에 있습니다."),
            ("E-4021", "The dishwasher shows E4021 again."),
            ("0x80070005", "The update fails with 0x80070005."),
        ];
        for (at, (_, text)) in cases.iter().enumerate() {
            s.write(&format!("notes/note {at}.md"), text);
        }
        s.add_settings("[embedder]\nprovider = \"none\"");
        s.run(&["index", "notes"]).await.ok();
        s.serve().await;
        for (at, (query, _)) in cases.iter().enumerate() {
            let found = s.sources(&[query]).await;
            assert!(found.first().is_some_and(|best| best.ends_with(&format!(" {at}.md"))), "{query}: {found:?}");
        }
    })
    .await;
}

#[tokio::test]
async fn the_embedder_suits_the_language() {
    scenario(async |s| {
        s.settings("language = \"ko\"");
        s.write("notes/dog.md", "우리 강아지는 산책을 좋아한다.");
        s.write("notes/tax.md", "세금 신고 기한은 오월이다.");
        s.run(&["index", "notes"]).await.ok();
        assert_has(&s.sources(&["My puppy likes going for a walk"]).await[0], "dog.md");
    })
    .await;
}

#[tokio::test]
async fn a_question_with_nothing_relevant_recalls_nothing() {
    scenario(async |s| {
        s.index("boiler.md", "The boiler service is due in March. The engineer needs the cellar key.").await;
        s.model.says("Ulaanbaatar.");
        s.run(&["ask", "What is the capital of Mongolia?"]).await.ok();
        assert_lacks(s.model.last_prompt().context(), "[1]");
        assert_eq!(s.search("Which key is Beethoven's fifth symphony written in?").await, "");
    })
    .await;
}

#[tokio::test]
async fn an_answer_is_found_through_its_question_and_by_who_gave_it() {
    scenario(async |s| {
        import(
            s,
            &[
                ("Ada", "2026-03-14T09:00:00Z", "Which instrument did you take up?"),
                ("Ben", "2026-03-14T09:01:00Z", "The big brass one, since Easter."),
                ("Ada", "2026-05-02T18:00:00Z", "My favourite dish is risotto."),
                ("Ben", "2026-06-09T18:00:00Z", "My favourite dish is goulash."),
            ],
        )
        .await;
        assert_eq!(
            s.sources(&["Which instrument did Ben take up?"]).await[..2].iter().filter(|id| *id == "m1").count(),
            1
        );
        assert_eq!(s.sources(&["What is Ada's favourite dish?"]).await[0], "m2");
        assert_eq!(s.sources(&["What is Ben's favourite dish?"]).await[0], "m3");
    })
    .await;
}

#[tokio::test]
async fn a_time_in_the_query_picks_among_like_messages() {
    scenario(async |s| {
        s.settings("timezone = \"UTC\"");
        let today = Timestamp::now().to_zoned_datetime(TimeZone::UTC).date();
        let last_march = format!("{}-03-10T12:00:00Z", today.year() - i16::from(today.month() <= 3));
        let yesterday = format!("{}T12:00:00Z", today - 1.day());
        import(
            s,
            &[
                ("Ada", &last_march, "We went walking in the hills."),
                ("Ada", "2021-07-07T12:00:00Z", "We went walking by the sea."),
                ("Ada", "2020-11-20T12:00:00Z", "We went walking in the forest."),
                ("Ada", &yesterday, "We went walking in town."),
            ],
        )
        .await;
        s.serve().await;
        for (when, id) in [
            ("last March", "m0"),
            ("on 7 July 2021", "m1"),
            ("on July 7th", "m1"),
            ("2021-07-07", "m1"),
            ("in 2020", "m2"),
            ("in Nov 2020", "m2"),
            ("2020년 11월", "m2"),
            ("yesterday", "m3"),
        ] {
            assert_eq!(s.sources(&[&format!("Where did we go walking {when}?")]).await[0], id, "{when}");
        }
    })
    .await;
}

#[tokio::test]
async fn an_import_is_all_or_nothing_and_adds_nothing_the_second_time() {
    scenario(async |s| {
        let good = chat(&[("Ada", "2026-03-14T09:00:00Z", "The seeds have come.")]);
        s.write("chat.jsonl", format!("{good}{{\"id\": 2, \"text\": \n"));
        assert_has(&s.run(&["import", "chat", "chat.jsonl"]).await.failed(), "line 2");
        assert_eq!(s.search("seeds").await, "");

        s.write("chat.jsonl", good);
        for expected in [json!({ "messages": 1, "unchanged": 0 }), json!({ "messages": 0, "unchanged": 1 })] {
            assert_eq!(s.run(&["import", "chat", "--json", "chat.jsonl"]).await.json(), expected);
        }
        assert_eq!(s.sources(&["seeds"]).await, ["m0"]);
    })
    .await;
}

#[tokio::test]
async fn a_discord_chat_exporter_file_is_imported() {
    scenario(async |s| {
        let author = json!({ "id": "7", "name": "ada", "nickname": "Ada", "isBot": false });
        let message = json!({ "id": "901", "type": "Default", "timestamp": "2026-03-14T09:00:00.123+01:00", "content": "The seeds have come.", "author": author, "attachments": [], "embeds": [] });
        s.write("export.json", format!("{:#}", json!({ "guild": { "id": "1", "name": "Home" }, "channel": { "id": "2", "name": "garden" }, "messages": [message] })));
        s.run(&["import", "chat", "export.json"]).await.ok();
        assert_eq!(s.sources(&["seeds"]).await, ["901"]);
    })
    .await;
}

#[tokio::test]
async fn a_deep_search_follows_a_name_or_a_link_to_the_second_hop() {
    scenario(async |s| {
        s.write("notes/kestrel.md", "The Kestrel project is led by Zorvan Telik.");
        s.write("notes/heron.md", "The Heron project is led by [[mirel|our newest colleague]].");
        s.write("notes/zorvan.md", "Zorvan Telik lives in the town of Dunmere.");
        s.write("notes/mirel.md", "She lives in the town of Ashby.");
        for number in 0..12 {
            s.write(
                &format!("notes/{number}.md"),
                format!("The lead of project {number} lives in a town by the river."),
            );
        }
        s.run(&["index", "notes"]).await.ok();
        for (project, person) in [("Kestrel", "zorvan.md"), ("Heron", "mirel.md")] {
            let query = format!("In which town does the lead of the {project} project live?");
            assert_lacks(&s.sources(&["--limit", "4", &query]).await.concat(), person);
            assert_has(&s.sources(&["--deep", "--limit", "4", &query]).await.concat(), person);
        }
    })
    .await;
}

#[tokio::test]
async fn an_author_or_a_time_alone_finds_messages_but_makes_no_other_question_relevant() {
    scenario(async |s| {
        let now = Timestamp::now().to_string();
        import(s, &[("Ada", "2021-07-07T12:00:00Z", "The seeds have come."), ("Ben", &now, "My knee hurts.")]).await;
        assert_eq!(s.sources(&["What did Ada say?"]).await[0], "m0");
        assert_eq!(s.sources(&["What did we talk about in July 2021?"]).await[0], "m0");
        assert_eq!(s.search("What is the capital of Peru today?").await, "");
    })
    .await;
}
