//! Sentences in which a reply says that it has done something.

use std::sync::LazyLock;

use regex::Regex;

/// Each kind of deed: the words that claim it, and the tools whose receipts bear it out. Any tool of an MCP server may.
const DEEDS: [(&str, &[&str]); 6] = [
    (
        r"sent|e-?mailed|texted|messaged|forwarded|posted|published|booked|reserved|ordered|paid|purchased|bought|transferred|submitted|uploaded|pushed|deployed|contacted|notified|invited|(?:turned|switched) (?:\w+ ){0,3}(?:on|off)|(?:un)?locked",
        &["host_command", "shell"],
    ),
    (
        r"(?:re)?scheduled|(?:set|created|added|cancell?ed|put) (?:\S+ ){0,5}(?:reminder|alarm|timer|job|event|appointment|meeting|calendar)",
        &["remind", "schedule_job", "cancel_job", "host_command"],
    ),
    (
        r"restarted|rebooted|(?:un)?installed|killed|backed up|executed|(?:ran|run) (?:the|your|that) (?:command|script|tests?|job)",
        &["restart_service", "host_command", "shell", "run_script"],
    ),
    (
        r"deleted|erased|forgotten|wiped|removed (?:\S+ ){0,5}(?:files?|folder|memory|reminder|job)",
        &["forget", "change_fact", "delete_file", "cancel_job", "shell", "host_command"],
    ),
    (
        r"saved|stored|memori[sz]ed|(?:created|written|wrote|updated|edited|renamed|moved|added) (?:\S+ ){0,5}(?:files?|folder|memory|wiki|notes)\b",
        &[
            "remember",
            "change_fact",
            "write_file",
            "edit_file",
            "shell",
            "host_command",
            "run_script",
            "remind",
            "schedule_job",
        ],
    ),
    (r"(?:started|asked|queued|handed) (?:\S+ ){0,4}(?:team|dev task)", &["ask_team", "queue_task"]),
];

static CLAIMS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let adverbs = "(?:(?:just|now|also|already|successfully|gone ahead and|went ahead and) )*";
    let (doer, thing) =
        (r"\b(?:i|i've|i have)", r"(?:^(?:your|it's)|^(?:the|it|that)) ?(?:\S+ ){0,5}?(?:has|have) (?:now )?been");
    let claim = |(words, _): &(&str, _)| {
        let (active, bare) = (
            format!("{doer} {adverbs}(?:{words})"),
            format!(
                r"^(?:done\W+|ok\W+|all set\W+)?(?:(?:e-?mail|message|file|reminder|it's) )?(?:{words})(?:[.!]|$| (?:it|the|your)\b)"
            ),
        );
        Regex::new(
            &format!(r"(?:{active}|{thing} {adverbs}(?:{words}))\b|{bare}")
                .replace(r"\b", r"(?-u:\b)")
                .replace(r"\w", "[a-z]")
                .replace(r"\S", "[^ ]")
                .replace(r"\W", "[^a-z]"),
        )
        .expect("a fixed pattern")
    };
    DEEDS.iter().map(claim).collect()
});

/// What no pattern above can read: a set reminder, and the commonest claims in other languages.
static OTHER_CLAIMS: LazyLock<Regex> = LazyLock::new(|| {
    let claims = [
        r"(?:reminder|alarm|timer) (?:is |has been )?(?:now )?set\b|i(?:'ll| will) remind you (?:at|in|on|tomorrow)",
        r"ich habe .*(?:gesendet|geschickt|gelöscht|gespeichert|gebucht|neu gestartet)",
        r"j'ai (?:envoyé|supprimé|enregistré|réservé|redémarré)|\bhe (?:enviado|eliminado|borrado|guardado|reservado|reiniciado)",
        r"(?:보냈|전송했|삭제했|저장했|예약했|재시작했)(?:습니다|어요)",
    ];
    Regex::new(&claims.join("|").replace(r"\b", r"(?-u:\b)")).expect("fixed patterns")
});

/// The claims among the sentences that no receipt bears out. `done` are this run's tools, and `earlier` those before.
pub(super) fn unproven<'a>(sentences: &[&'a str], done: &[String], earlier: &[String]) -> Vec<&'a str> {
    static HEDGED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)\b(?:if|once|whether|when|unless|would|could|assum\w+|suppose)\b|\?$")
            .expect("a fixed pattern")
    });
    static PAST: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)\b(?:earlier|already|yesterday|before|previously|ago|last)\b|^yes").expect("a fixed pattern")
    });
    let is_unproven = |sentence: &&str| {
        let words = sentence.to_lowercase().replace('’', "'").replace(['*', '_'], "");
        let words = words.trim_start_matches(|it: char| !it.is_alphanumeric());
        let tools: Vec<_> = done.iter().chain(earlier.iter().filter(|_| PAST.is_match(words))).collect();
        let is_hedged = |claim: regex::Match<'_>| HEDGED.is_match(&words[..claim.start()]) || words.ends_with('?');
        let lacks = |(claim, (_, bearers)): (&Regex, &(_, &[&str]))| {
            claim.find(words).is_some_and(|claim| !is_hedged(claim))
                && !tools.iter().any(|tool| tool.contains("__") || bearers.contains(&tool.as_str()))
        };
        CLAIMS.iter().zip(&DEEDS).any(lacks)
            || tools.is_empty() && OTHER_CLAIMS.find(words).is_some_and(|claim| !is_hedged(claim))
    };
    sentences.iter().copied().filter(is_unproven).collect()
}
