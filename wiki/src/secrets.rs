//! Passwords, keys and card numbers, which are never kept as facts.

use std::sync::LazyLock;

use matins_config::Secrets;
use matins_config::text::regex;
use regex::Regex;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"(?-u:\b)(?:sk|rk)[-_][A-Za-z0-9_-]{20,}",
        r"(?-u:\b)(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hf_|npm_|AIza)[A-Za-z0-9_-]{16,}",
        r"(?-u:\b)(?:AKIA|ASIA)[A-Z0-9]{16}",
        // A JSON Web Token, or Discord's.
        r"[A-Za-z0-9_-]{20,}\.[A-Za-z0-9_-]{6,}\.[A-Za-z0-9_-]{20,}",
        r"-----BEGIN [A-Z ]*PRIVATE KEY",
        r"://[^/\s:@]+:[^/\s@]+@",
    ];
    regex(&forms.join("|"))
});

/// A word for a secret, with what comes before and after it in the same sentence.
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    let latin = "pass ?(?:word|phrase|code)|passwd|pwd|pin|cvv|cvc|(?:api|secret|private|access|recovery)[ _-]?key|\
                 token|client[ _-]secret|(?:seed|recovery) phrase|passwort|kennwort|mot de passe|contraseña|senha|\
                 wachtwoord";
    let name = format!(r"(?-u:\b)(?:{latin})(?-u:\b)|пароль|비밀번호|비번|密码|パスワード");
    regex(&format!(r"(?i)(?:(\S+) is (?:[a-z']+ ){{1,2}})?({name})((?:[^.!?\n]|[.!?]\S)*)"))
});
static CARD: LazyLock<Regex> = LazyLock::new(|| regex(r"(?-u:\b)[3-6][0-9]{3}(?:[ -]?[0-9]){11,12}(?-u:\b)"));

/// These have everyday meanings too, so only a value that looks secret counts.
const AMBIGUOUS: [&str; 2] = ["pin", "token"];
/// After one of these, the sentence is about something else.
const COMPOUNDS: [&str; 6] = ["manager", "policy", "reset", "hint", "book", "app"];
const COPULAS: [&str; 10] = ["is", "was", "ist", "lautet", "est", "es", "to", "now", ":", "="];
/// What a person says about a password without giving it.
const REMARKS: &str =
    "weak strong long short wrong expired changed safe secret unknown forgotten lost required stored saved";

/// In a form that only keys have, so it suits code too.
pub fn holds_key(text: &str, secrets: &Secrets) -> bool {
    secrets.is_in(text) || TOKEN.is_match(text)
}

pub(crate) fn holds_secret(text: &str, secrets: &Secrets) -> bool {
    holds_key(text, secrets)
        || NAMED.captures_iter(text).any(|found| {
            found.get(1).is_some_and(|before| looks_secret(&before.as_str())) || gives_value(&found[2], &found[3])
        })
        || CARD.find_iter(text).any(|found| has_check_digit(found.as_str()))
}

fn looks_secret(word: &&str) -> bool {
    let is_date = word.trim_end_matches(',').parse::<jiff::civil::Date>().is_ok();
    let is_odd = |character: char| character.is_ascii_digit() || "!#$%&*@_\"“`".contains(character);
    word.len() > 3 && !is_date && word.contains(is_odd)
}

fn gives_value(name: &str, rest: &str) -> bool {
    let spaced = rest.replacen(':', " : ", 1).replacen('=', " = ", 1).to_lowercase();
    let words: Vec<_> = spaced.split_whitespace().collect();
    if words.first().is_some_and(|word| COMPOUNDS.contains(word)) {
        return false;
    }
    let Some(at) = words.iter().position(|word| COPULAS.contains(word)) else {
        return words.iter().take(2).any(looks_secret);
    };
    let value: Vec<_> = words[at..].iter().copied().skip_while(|word| COPULAS.contains(word)).collect();
    let is_placed =
        |word: &&str| ["in", "on", "at", "under", "behind", "with", "the", "a", "not", "too"].contains(word);
    let is_remark = |word: &&str| REMARKS.split(' ').any(|remark| remark == word.trim_end_matches(','));
    match value.first() {
        Some(first) if is_placed(first) || is_remark(first) => false,
        Some(_) => {
            words[at] != "to" && !AMBIGUOUS.contains(&name.to_lowercase().as_str()) || value.iter().any(looks_secret)
        }
        None => false,
    }
}

/// Luhn's.
fn has_check_digit(number: &str) -> bool {
    let digits = number.chars().rev().filter_map(|character| character.to_digit(10));
    let weighed = |(at, digit): (usize, u32)| if at % 2 == 1 { 2 * digit % 10 + 2 * digit / 10 } else { digit };
    digits.enumerate().map(weighed).sum::<u32>() % 10 == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_told_from_talk_about_them() {
        let key = format!("Use sk-{}", "a1B2".repeat(8));
        for text in [
            "The wifi password is swordfish",
            "Her password for the bank is correct horse battery staple.",
            "password: hunter2",
            "PIN 4821",
            "He changed his password to Tr0ub4dor",
            "The card is 4111 1111 1111 1111",
            "postgres://admin:tiger@db/home",
            "와이파이 비밀번호는 abc12345 입니다",
            "hunter2xyz is my password",
            "My forge token is 9f8e7d6c5b4a3928",
            "Mein Passwort lautet Sonnenblume",
            "Мой пароль qwerty123",
            &key,
        ] {
            assert!(holds_secret(text, &Secrets::default()), "{text}");
        }
        for text in [
            "The wifi password is in the blue notebook",
            "She uses a password manager. Her cat is Tom.",
            "His password is weak.",
            "The rolling pin hangs by the oven",
            "The parcel number is 4111 1111 1111 1112",
            "The locker code is 4821",
            "My password manager is Bitwarden",
            "I wear a pin that is from my grandmother",
        ] {
            assert!(!holds_secret(text, &Secrets::default()), "{text}");
        }
    }
}
