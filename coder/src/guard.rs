//! What a diff may not do, and what its reviewer must be told of.

use std::sync::LazyLock;

use matins_config::text::regex;
use matins_config::{Secrets, say};
use regex::Regex;

use crate::diff::File;

static PROTECTED: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"(?i)^$|(?:^|/)(?:(?:\.github|\.gitlab|\.ci|\.circleci|\.buildkite|\.woodpecker|\.forgejo",
        r"|\.husky|\.githooks|\.claude|\.codex)/",
        r"|(?:\.gitlab-ci\.yml|\.travis\.yml|azure-pipelines\.yml|Jenkinsfile",
        r"|\.pre-commit-config\.yaml|\.gitattributes|\.gitmodules",
        r"|\.env(?:\.local|\.prod\w*|rc)?|\.npmrc|\.netrc|id_rsa|id_ed25519",
        r"|(?:secrets?|credentials)\.(?:json|ya?ml|toml|txt)",
        r"|matins\.toml|AGENTS\.md|CLAUDE\.md)$)|\.(?:pem|key|p12)$",
        r"|(?:^|/)secrets/(?:[^.]*|.*\.(?:json|ya?ml|toml|txt|env))$"
    ))
});
static RUNNER_SETTINGS: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"(?:^|/)(?:package\.json|Cargo\.toml|build\.rs|\.cargo/config\S*|Makefile|justfile",
        r"|pyproject\.toml|setup\.cfg|tox\.ini",
        r"|pytest\.ini|(?:conftest|sitecustomize|unittest|pytest)\.py",
        r"|(?:jest|vitest|eslint)\.config\.\w+|\.mocharc\S*)$"
    ))
});
static TEST_PATH: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?:^|/)(?:(?:tests?|spec|__tests__|testdata)[/.]|test[_-])|[._-](?:tests?|spec)\.\w+$|Tests?\.\w+$")
});
static TEST_LINE: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"#\[(?:\w+::)?test\b|#\[cfg\(test\)|\bdef test|\bfunc Test|@Test\b",
        r"|^\s*(?:it|test)\(|\bassert|\bexpect\(\S+\)\.to"
    ))
});
static SKIPPING: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"#\[(?:ignore|should_panic)|[.@](?:skip\w*|xfail|expectedFailure|only|todo)\(",
        r"|@(?:\w+\.)+(?:skip|xfail|expectedFailure)|\bxit\(|\bt\.Skip|\bskip: true|@Disabled"
    ))
});
static ENDING: LazyLock<Regex> = LazyLock::new(|| regex(r"(?:_exit|\bexit)\(0?\)"));
static ASSIGNED_SECRET: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?i)(?:key|secret|password|token)\w*["']?\s*[:=]\s*["'][\w+/=.-]*\d[\w+/=.-]{12,}["']"#));

#[derive(Default)]
pub(crate) struct Findings {
    /// The change cannot stand.
    pub faults: Vec<String>,
    pub flags: Vec<String>,
    pub has_secret: bool,
}

pub(crate) fn is_test_file(path: &str) -> bool {
    TEST_PATH.is_match(path)
}

/// A file as its code and its tests. Rust keeps tests at the end of the file that they test.
pub(crate) fn code_and_tests<'a>(path: &str, text: &'a str) -> (&'a str, &'a str) {
    static INLINE: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?m)^#\[(?:cfg\(test\)\]\s*(?:pub )?mod \w+ \{|(?:\w+::)?test\b)"));
    text.split_at(if is_test_file(path) { 0 } else { INLINE.find(text).map_or(text.len(), |found| found.start()) })
}

/// The files that these commands execute, as opposed to those that they look at.
fn scripts(checks: &[String]) -> Vec<&str> {
    const LEAD_INS: &str = "sh bash zsh source . python python3 node ruby perl env exec timeout time nice uv run npx";
    let is_lead_in = |word: &&str| {
        word.starts_with(|it: char| it == '-' || it.is_ascii_digit())
            || word.contains('=')
            || LEAD_INS.split(' ').any(|it| word.rsplit('/').next() == Some(it))
    };
    let commands = checks.iter().flat_map(|check| check.split([';', '&', '|', '(', '\n', ':', ',']));
    let programs = commands.filter_map(|command| {
        command
            .split_whitespace()
            .map(|word| word.trim_matches(['"', '\'', ')', '@', '}']))
            .find(|word| !is_lead_in(word))
    });
    programs.map(|program| program.trim_start_matches("./")).collect()
}

/// What a diff is held against.
pub(crate) struct Terms<'a> {
    pub checks: &'a [String],
    /// The files in which a check such as `make test` finds its commands.
    pub recipes: &'a [String],
    /// Of the task.
    pub words: &'a str,
    pub most_lines: usize,
}

fn is_binary(file: &File<'_>) -> bool {
    file.added.iter().chain(&file.removed).any(|line| line.contains('\0'))
}

/// A file that has only moved counts for nothing, and a very long line for several.
fn size(files: &[File<'_>]) -> usize {
    let has_moved = |file: &File<'_>| {
        (file.is_new || file.is_deleted)
            && files
                .iter()
                .any(|it| (it.is_new || it.is_deleted) && it.added == file.removed && it.removed == file.added)
    };
    let counted = files.iter().filter(|file| !is_binary(file) && !has_moved(file));
    counted.flat_map(|file| file.added.iter().chain(&file.removed)).map(|line| line.len().div_ceil(500).max(1)).sum()
}

pub(crate) fn inspect(files: &[File<'_>], terms: &Terms<'_>, secrets: &Secrets) -> Findings {
    let (mut found, lines, most_lines) = (Findings::default(), size(files), terms.most_lines);
    found.faults.extend(files.is_empty().then(|| say!("dev-empty")));
    found.faults.extend((lines > most_lines).then(|| say!("dev-too-large", count = lines, limit = most_lines)));
    for file in files {
        let (path, is_test) = (file.path, is_test_file(file.path));
        let name = path.rsplit('/').next().unwrap_or(path);
        let is_run_by = |commands: &[String]| {
            scripts(commands)
                .iter()
                .any(|script| path == *script || script.contains('.') && path.ends_with(&format!("/{script}")))
        };
        // What the task names, or whose output a check reads, is the thing under test.
        let is_subject = terms.words.contains(name)
            || terms
                .checks
                .iter()
                .any(|check| check.split_once(name).is_some_and(|(_, rest)| rest.replace("||", "").contains('|')));
        let is_script = is_run_by(terms.checks);
        let is_named = !is_test && !terms.words.contains(name) && terms.checks.iter().any(|check| check.contains(name));
        if PROTECTED.is_match(path) || file.mode == "160000" || is_script && !is_subject && !is_test && !file.is_new {
            found.faults.push(say!("dev-protected", path = path));
        } else if is_script || is_named || is_run_by(terms.recipes) || RUNNER_SETTINGS.is_match(path) {
            found.flags.push(say!("dev-flag-runner", path = path));
        }
        if file.added.iter().any(|line| matins_wiki::holds_key(line, secrets)) {
            found.faults.push(say!("dev-secret", path = path));
            found.has_secret = true;
        } else if file.added.iter().any(|line| ASSIGNED_SECRET.is_match(line)) {
            found.flags.push(say!("dev-flag-secret", path = path));
        }
        let is_lost =
            |line: &str| !line.trim().is_empty() && !file.added.iter().any(|added| added.trim() == line.trim());
        let is_import = |line: &str| {
            ["import ", "from ", "use "].iter().any(|it| line.starts_with(it)) || line.contains("require(")
        };
        let is_weakened = lines <= most_lines
            && !is_binary(file)
            && file
                .removed
                .iter()
                .any(|line| (is_test && !is_import(line) || TEST_LINE.is_match(line)) && is_lost(line));
        let leaves_early =
            is_test && !file.is_new && file.added.iter().any(|line| ["return", "return;"].contains(&line.trim()));
        if is_test && file.is_deleted
            || is_weakened
            || leaves_early
            || file.added.iter().any(|line| SKIPPING.is_match(line) && (is_test || line.contains("#[")))
        {
            found.flags.push(say!("dev-flag-test", path = path));
        }
        found
            .flags
            .extend(file.added.iter().any(|line| ENDING.is_match(line)).then(|| say!("dev-flag-exit", path = path)));
        found.flags.extend(is_binary(file).then(|| say!("dev-flag-binary", path = path)));
        found.flags.extend((file.mode == "120000").then(|| say!("dev-flag-link", path = path)));
    }
    found
}

/// The tests that a runner's output names as failed.
pub(crate) fn failures(output: &str) -> std::collections::BTreeSet<&str> {
    static FAILED: LazyLock<Regex> = LazyLock::new(|| {
        regex(concat!(
            r"(?m)^ *(?:test (\S+) \.\.\. FAILED|(?:FAILED|ERROR) (\S+::\S+)|(?:FAIL|ERROR): (.+)",
            r"|not ok [0-9]+ - (.+)|[✖●] (.+?)(?: \([0-9.]+ ?ms\))?$|--- FAIL: (\S+))"
        ))
    });
    FAILED.captures_iter(output).filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str())).collect()
}
