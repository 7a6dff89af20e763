//! Which kind of model a question needs.

use std::sync::LazyLock;

use matins_config::{Role, RoleRule};
use regex::Regex;

/// A long paste says what it is near its beginning.
const BYTES_READ: usize = 4000;

static USUAL: LazyLock<[RoleRule; 2]> = LazyLock::new(|| {
    let coding = concat!(
        r"```|\b(?:stack ?trace|traceback|regex|refactor|debug|compil(?:e|er) error|unit tests?|",
        r"python|rust code|javascript|typescript|sql|bash)\b"
    );
    let reasoning =
        r"\b(?:think (?:hard|carefully|it through)|step by step|prove|derive|analy[sz]e|trade-?offs?|pros and cons)\b";
    let rule =
        |(pattern, role)| RoleRule { matches: Regex::new(&format!("(?i-u){pattern}")).expect("a fixed pattern"), role };
    [(coding, Role::Coding), (reasoning, Role::Reasoning)].map(rule)
});

/// The owner's rules come before the usual ones.
pub fn role_for(words: &str, rules: &[RoleRule]) -> Role {
    let words = words[..words.floor_char_boundary(BYTES_READ)].trim();
    rules.iter().chain(&*USUAL).find(|rule| rule.matches.is_match(words)).map_or(Role::Main, |rule| rule.role)
}
