//! Sentences in which a reply says that it has done something.
//!
//! "I have sent it" is a claim wherever it stands. "It was sent" is one only in the answer to a request for a deed.

use std::sync::LazyLock;

use regex::Regex;

/// Each kind of deed: the words that claim it, and the tools whose receipts bear it out.
const DEEDS: [(&str, &[&str]); 6] = [
    (
        "sent|e-?mailed|let [a-z]+ know|(?:sending|booking|ordering) .{0,30}now|\
         texted|messaged|forwarded|posted|published|booked|reserved|ordered|paid|purchased|bought|transferred|\
         submitted|uploaded|pushed|deployed|contacted|notified|invited|(?:turned|switched) .{0,30}(?:on|off)|(?:un)?locked",
        &["host_command", "shell", "mail_send", "calendar_create", "calendar_move"],
    ),
    (
        "(?:re)?scheduled|(?:set|created|added|cancell?ed|put) .{0,40}(?:reminder|alarm|timer|event|appointment|meeting|calendar)",
        &[
            "remind",
            "schedule_job",
            "cancel_job",
            "host_command",
            "calendar_create",
            "calendar_move",
            "calendar_delete",
        ],
    ),
    (
        "restarted|rebooted|(?:un)?installed|killed|backed up|executed|(?:ran|run) (?:the|your|that) (?:command|script|tests?|job)",
        &["restart_service", "host_command", "shell", "run_script"],
    ),
    (
        "deleted|erased|wiped|removed .{0,40}(?:files?|folder|memory|reminder|job)",
        &[
            "forget",
            "change_fact",
            "delete_file",
            "edit_file",
            "cancel_job",
            "shell",
            "host_command",
            "calendar_delete",
            "mail_sort",
        ],
    ),
    (
        "saved|stored|memori[sz]ed|(?:created|written|wrote|updated|edited|renamed|moved|added) .{0,40}(?:files?|folder|memory|wiki)",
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
            "notes_add",
            "mail_draft",
            "mail_sort",
            "calendar_create",
            "calendar_move",
        ],
    ),
    ("(?:started|asked|queued|handed) .{0,30}(?:team|dev task)", &["ask_team", "queue_task"]),
];
/// In a short answer to a request for a deed. Any receipt bears these out.
const VAGUE: &str = "cancell?ed|added|stopped|started|created|removed|changed|updated|moved|renamed|set|ran|closed|called|\
    forgotten|taken care of|on its way|done";
const SHORT: usize = 60;
/// A claim in the third person comes this early.
const OPENING: usize = 3;

static CLAIMS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let all = DEEDS.iter().map(|(words, _)| *words).chain([VAGUE]);
    all.map(|words| Regex::new(&format!(r"(?-u)\b(?:{})\b", words.replace('.', "[ -~]"))).expect("a fixed pattern"))
        .collect()
});

/// What these do is up to the other end, as with an MCP server's tools, so they bear out any claim.
fn is_open_ended(tool: &str) -> bool {
    tool.contains("__") || ["webhook", "home_control", "browser_click", "browser_type"].contains(&tool)
}

fn asks_for_a_deed(request: &str) -> bool {
    pattern!(concat!(
        r"(?:^|[.!?,] +|(?:please|and|then|now|(?:can|could|would|will) you|you to) +)",
        "(?:send|e-?mail|text|message|tell (?:my|him|her|them)|let [a-z ]+ know|forward|post|publish|book|reserve|order|pay|buy|transfer|submit|upload|",
        "push|deploy|contact|notify|invite|call|turn|switch|(?:un)?lock|(?:re)?schedule|set|remind|cancel|(?:re)?start|reboot|stop|",
        "(?:un)?install|kill|back up|run|delete|erase|forget|wipe|remove|save|store|add|put|move|rename|create|update|close|",
        "do (?:it|that)|go ahead|see to|take care|handle)|^yes"
    ))
    .is_match(request.trim())
}

/// The claims that no receipt bears out. `done` are this run's tools, and `earlier` those before.
pub(super) fn unproven<'a>(sentences: &[&'a str], request: &str, done: &[String], earlier: &[String]) -> Vec<&'a str> {
    let is_asked = asks_for_a_deed(request);
    // With text to work on, "I added a line" tells of the reply itself.
    let counts_vague =
        is_asked && !request.contains([':', '\n']) && sentences.iter().flat_map(|it| it.split(' ')).count() < SHORT;
    let brings_a_draft = |sentence: &&str| {
        sentence.ends_with(':') && pattern!("draft|say|send|use|try|message|version|example").is_match(sentence)
    };
    let own = &sentences[..sentences.iter().position(brings_a_draft).map_or(sentences.len(), |at| at + 1)];
    let is_unproven = |(at, sentence): &(usize, &&str)| {
        let words = sentence.to_lowercase().replace('’', "'").replace(['*', '_'], "");
        // "I ordered them: a, b" shows its own result.
        if words.ends_with('?') || words.contains("~~") || !is_asked && request.contains(':') && words.contains(": ") {
            return false;
        }
        let (is_opening, words) = (
            is_asked && *at < OPENING && !words.contains('['),
            words.trim_start_matches(|it: char| !it.is_alphanumeric()),
        );
        let is_claim = |found: regex::Match<'_>| {
            let before = &words[..found.start()];
            let is_own = pattern!("i(?:'ve| have|'m| am)? (?:(?:just|now|also|already|successfully|(?:gone|went) ahead and|[a-z]+(?:ed|en) [ -~]* and) )*x$").is_match(&format!("{before}x"));
            let is_hedged = before.contains(['"', '“'])
                || pattern!("if|once|whether|when|unless|would|could|assum[a-z]+|suppose").is_match(before);
            let is_denied = || {
                pattern!("not|no|never|nothing|[a-z]+n't|cannot|unable|can|will|[a-z]+'ll|should|must|may|might|be|to x|you(?:'ve| have)? x|check|sure (?:that|it|the|your)").is_match(&format!("{before}x"))
                    || pattern!("locked (?:[a-z]+ )?down").is_match(words)
            };
            !is_hedged && (is_own || is_opening && !is_denied()) && !pattern!("below|above|following").is_match(words)
        };
        let is_past = || pattern!("earlier|already|yesterday|before|previously|ago|last|^yes").is_match(words);
        let tools: Vec<_> = done.iter().chain(earlier.iter().filter(|_| is_past())).collect();
        let lacks = |(claim, (_, bearers)): (&Regex, &(_, &[&str]))| {
            claim.find_iter(words).any(is_claim)
                && !tools.iter().any(|tool| is_open_ended(tool) || bearers.contains(&tool.as_str()))
        };
        let is_other = || {
            counts_vague && CLAIMS[DEEDS.len()].find_iter(words).any(is_claim)
                || is_foreign_claim(words)
                || pattern!("^i(?:'ll| will) remind you (?:at|in|on|tomorrow)").is_match(words)
        };
        (is_opening || pattern!("i").is_match(words)) && CLAIMS.iter().zip(&DEEDS).any(lacks)
            || tools.is_empty() && is_other()
    };
    own.iter().enumerate().filter(is_unproven).map(|(_, sentence)| *sentence).collect()
}

/// The commonest in German, French, Spanish and Korean.
fn is_foreign_claim(words: &str) -> bool {
    const CLAIMS: [(&str, &str); 4] = [
        ("ich habe ", "gesendet geschickt gelöscht gespeichert gebucht gestartet"),
        ("j'ai ", "envoyé supprimé enregistré réservé redémarré"),
        ("he ", "enviado eliminado borrado guardado reservado reiniciado"),
        ("", "보냈 전송했 삭제했 저장했 예약했 재시작했"),
    ];
    CLAIMS.iter().any(|(doer, deeds)| {
        words.split_once(doer).is_some_and(|(_, rest)| deeds.split(' ').any(|deed| rest.contains(deed)))
    })
}
