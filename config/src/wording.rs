//! Every fixed sentence that a person reads, from the Fluent files in `locales/`.

use std::sync::LazyLock;

use fluent_bundle::concurrent::FluentBundle;
use fluent_bundle::{FluentArgs, FluentResource, FluentValue};
use unic_langid::LanguageIdentifier;

const ENGLISH: &[&str] = &[
    include_str!("../locales/en/errands.ftl"),
    include_str!("../locales/en/voice.ftl"),
    include_str!("../locales/en/dev.ftl"),
    include_str!("../locales/en/insights.ftl"),
    include_str!("../locales/en/teams.ftl"),
    include_str!("../locales/en/upkeep.ftl"),
    include_str!("../locales/en/watching.ftl"),
    include_str!("../locales/en/jobs.ftl"),
    include_str!("../locales/en/alerts.ftl"),
    include_str!("../locales/en/assistant.ftl"),
    include_str!("../locales/en/discord.ftl"),
    include_str!("../locales/en/facts.ftl"),
    include_str!("../locales/en/models.ftl"),
    include_str!("../locales/en/people.ftl"),
    include_str!("../locales/en/reading.ftl"),
    include_str!("../locales/en/terminal.ftl"),
    include_str!("../locales/en/tools.ftl"),
];

static BUNDLE: LazyLock<FluentBundle<FluentResource>> = LazyLock::new(|| {
    let mut bundle = FluentBundle::new_concurrent(vec![english()]);
    // Direction marks would end up in copied commands and paths.
    bundle.set_use_isolating(false);
    for &file in ENGLISH {
        let resource = FluentResource::try_new(file.to_owned()).expect("the shipped wording parses");
        bundle.add_resource(resource).expect("the shipped wording has unique keys");
    }
    bundle
});

pub(crate) fn english() -> LanguageIdentifier {
    "en".parse().expect("a language tag")
}

/// `say!("key", name = value)` gives the sentence. An argument named `count` selects plural forms.
#[macro_export]
macro_rules! say {
    ($key:literal $(, $name:ident = $value:expr)* $(,)?) => {
        $crate::wording::sentence($key, &[$((stringify!($name), $value.to_string())),*])
    };
}

#[doc(hidden)]
pub fn sentence(key: &str, values: &[(&str, String)]) -> String {
    let Some(pattern) = BUNDLE.get_message(key).and_then(|message| message.value()) else { return key.to_owned() };
    let arguments: FluentArgs<'_> = values
        .iter()
        .map(|(name, value)| (*name, if *name == "count" { FluentValue::try_number(value) } else { value.into() }))
        .collect();
    BUNDLE.format_pattern(pattern, Some(&arguments), &mut Vec::new()).into_owned()
}
