//! How an answer is streamed, split and laid out. The stand-in itself refuses anything too long or able to ping.

use std::time::Duration;

use matins_tests::discord::{DM, GENERAL, GUEST, Reply};
use matins_tests::model::Step;
use matins_tests::{Scene, assert_has, assert_lacks, scenario, words};

async fn shown(s: &Scene, answer: &str) -> Reply {
    s.model.says(answer);
    s.owner.says(DM, "Show me");
    s.discord.reply(DM).await
}

fn numbered(lines: usize, line: impl Fn(usize) -> String) -> String {
    (0..lines).map(|number| line(number) + "\n").collect()
}

#[tokio::test]
async fn the_first_words_are_shown_at_once_and_edited_into_the_answer() {
    scenario(async |s| {
        s.serve().await;
        let writing = s.model.begins("First things first. ", "Then the rest.");
        s.owner.says(DM, "Begin");
        let early = s.discord.glimpse(DM, "First").await;
        assert_eq!(early.buttons(), ["Stop"]);

        writing.open();
        let reply = s.discord.reply(DM).await;
        assert_eq!(reply.text, "First things first. Then the rest.");
        assert_eq!(reply.last().id, early.id);
    })
    .await;
}

#[tokio::test]
async fn a_long_stream_is_edited_within_the_rate_limit() {
    scenario(async |s| {
        s.serve().await;
        let answer = numbered(120, |number| format!("Line {number}"));
        s.model.then(Step::says_slowly(&answer, Duration::from_millis(60)));
        s.owner.says(DM, "Count");

        let reply = s.discord.reply(DM).await;
        assert_eq!(words(&reply.text), words(&answer));
        assert!(reply.first().edits >= 2, "the answer did not grow while it was written");
        assert_eq!(s.discord.overruns(), 0);
    })
    .await;
}

#[tokio::test]
async fn two_thousand_characters_fit_and_one_more_splits() {
    scenario(async |s| {
        s.serve().await;
        let full = "é".repeat(2000);
        let reply = shown(s, &full).await;
        assert_eq!((reply.parts.len(), &reply.text), (1, &full));

        let over = "é".repeat(2001);
        let reply = shown(s, &over).await;
        assert_eq!((reply.parts.len(), reply.text.replace('\n', "")), (2, over));
    })
    .await;
}

#[tokio::test]
async fn an_answer_of_more_parts_than_the_rate_limit_allows_loses_nothing() {
    scenario(async |s| {
        s.serve().await;
        let answer = numbered(300, |number| format!("Sentence {number} says a little more than the last."));
        s.model.says(&answer);
        let question = s.owner.says(GENERAL, "@matins tell me everything");

        let reply = s.discord.reply(GENERAL).await;
        assert_eq!(words(&reply.text), words(&answer));
        assert_eq!(reply.first().replies_to, Some(question));
        assert!(reply.parts[1..].iter().all(|part| part.replies_to.is_none()));
    })
    .await;
}

#[tokio::test]
async fn a_split_code_block_is_closed_and_reopened() {
    scenario(async |s| {
        s.serve().await;
        // Short lines fill each part to the brim, where the added fences would tip it over.
        let code = numbered(700, |number| format!("  f({number})"));
        let reply = shown(s, &format!("```python\n{code}```")).await;

        assert!(reply.parts.len() > 2);
        let mut lines = Vec::new();
        for part in &reply.parts {
            let inside = part.text.strip_prefix("```python\n").and_then(|rest| rest.strip_suffix("```"));
            lines.extend(inside.unwrap_or_else(|| panic!("not a whole code block: {part}")).lines());
        }
        assert_eq!(lines, code.lines().collect::<Vec<_>>());
    })
    .await;
}

#[tokio::test]
async fn a_character_of_several_code_points_is_never_split() {
    scenario(async |s| {
        s.serve().await;
        let family = "👨‍👩‍👧‍👦";
        let reply = shown(s, &family.repeat(400)).await;
        assert_eq!(reply.parts.iter().map(|part| part.text.matches(family).count()).sum::<usize>(), 400);
    })
    .await;
}

#[tokio::test]
async fn a_narrow_table_is_aligned_in_a_code_block() {
    scenario(async |s| {
        s.serve().await;
        let reply = shown(s, "| Fruit | Price |\n|---|---|\n| Fig | cheap |\n| Pomegranate | dear |").await;

        assert_has(&reply.text, "```");
        let column = |cell: &str| {
            let before = reply.text.lines().find_map(|line| Some(line.split_once(cell)?.0));
            before.unwrap_or_else(|| panic!("{cell} is missing")).chars().count()
        };
        assert_eq!([column("cheap"), column("dear")], [column("Price"); 2]);
    })
    .await;
}

#[tokio::test]
async fn a_wide_table_becomes_a_list() {
    scenario(async |s| {
        s.serve().await;
        let cells = [
            "a slow train along the coast that stops at every village",
            "a night bus over the mountains with no heating",
        ];
        let reply = shown(s, &format!("| Day | Out | Back |\n|---|---|---|\n| Monday | {} |", cells.join(" | "))).await;

        for kept in ["Monday", "Out", "Back", cells[0], cells[1]] {
            assert_has(&reply.text, kept);
        }
        assert_lacks(&reply.text, "```");
        assert_lacks(&reply.text, "|---");
    })
    .await;
}

#[tokio::test]
async fn model_text_pings_nobody_when_posted_or_edited() {
    scenario(async |s| {
        s.serve().await;
        let writing = s.model.begins("Wake up, @everyone. ", &format!("You too, <@{GUEST}> and @here."));
        s.owner.says(GENERAL, "@matins wake the house");
        s.discord.glimpse(GENERAL, "Wake up").await;
        writing.open();

        let reply = s.discord.reply(GENERAL).await;
        assert_has(&reply.text, "everyone");
        assert!(reply.first().edits > 0);
    })
    .await;
}
