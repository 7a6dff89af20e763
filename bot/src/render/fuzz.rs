//! Whatever a model writes, however ill-formed, is shown within Discord's limit and without loss.

use matins_outbox::{Kind, Letter};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::split::{MESSAGE_LIMIT, split_at, with_fences_closed};

/// Each `§` becomes a word that stands nowhere else.
const MARKUP: [&str; 30] = [
    "§",
    " § ",
    "\n",
    "\n\n",
    "\r\n",
    ". ",
    "`",
    "```",
    "\n```\n",
    "\n```§\n",
    "\n````\n",
    "\n````````````§\n",
    "\n~~~\n",
    "|",
    "\\|",
    "\n| § | § |\n|---|:-:|\n",
    "\n\n| [§](https://example.org/§) | | § |\n|-|-|-|\n",
    "\n> | § | § |\n> |-|-|\n> | § | § |\n",
    "| § | § |\n",
    "| § |\n",
    "| § | | § | § |\n",
    "| `§` | **§** __§__ |\n",
    "[§ §](https://example.org/§ \"§\")",
    "![§](§)",
    "<https://example.org/§>",
    "<b §>",
    "\n> ",
    "\n- ",
    "\u{301}\u{200d}",
    "🇰🇷",
];

fn text() -> impl Strategy<Value = String> {
    let bit = prop_oneof![
        6 => prop::sample::select(&MARKUP[..]).prop_map(str::to_owned),
        1 => any::<char>().prop_map(String::from),
    ];
    let bits = prop::collection::vec((bit, prop_oneof![19 => Just(1), 1 => 1..80usize]), 0..80);
    bits.prop_map(|bits| {
        let text: String = bits.into_iter().map(|(bit, times)| bit.repeat(times)).collect();
        text.split('§').enumerate().map(|(at, rest)| format!("w{at}w").repeat(at.min(1)) + rest).collect()
    })
}

/// A code block that is split has its fence and its language again in the next message, so more may be shown.
fn shows_in_order(shown: &str, text: &str) -> bool {
    let mut shown = shown.chars();
    text.chars().filter(|it| !it.is_whitespace() && *it != '`').all(|wanted| shown.any(|it| it == wanted))
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` try more and others.
pub(super) fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn splitting_keeps_every_character(text in text(), limit in 50..200usize) {
        let messages = split_at(&with_fences_closed(&text), limit);
        for message in &messages {
            prop_assert!(message.chars().count() <= limit && !message.trim().is_empty(), "{message:?}");
        }
        prop_assert!(shows_in_order(&messages.concat(), &text), "{messages:?}");
    }

    #[test]
    fn laying_out_tables_keeps_every_word(text in text()) {
        let readable = super::tables::make_readable(&text);
        for word in (1..).map(|at| format!("w{at}w")).take_while(|word| text.contains(word)) {
            prop_assert!(readable.contains(&word), "{word} is not in {readable:?}");
        }
    }

    #[test]
    fn an_answer_fits_its_messages_and_has_its_buttons_under_the_last(text in text()) {
        let pieces = super::pieces(&Letter::new(Kind::Answer, &text));
        prop_assert_eq!(pieces.is_empty(), text.trim().is_empty());
        for (at, piece) in pieces.iter().enumerate() {
            prop_assert!(piece.text.chars().count() <= MESSAGE_LIMIT && !piece.text.trim().is_empty());
            prop_assert_eq!(piece.buttons.is_empty(), at + 1 < pieces.len());
        }
    }
}
