//! Every fixed sentence that a person reads, from the Fluent files in `locales/`.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use fluent_bundle::concurrent::FluentBundle;
use fluent_bundle::{FluentArgs, FluentResource, FluentValue};
use unic_langid::LanguageIdentifier;

type Bundle = FluentBundle<FluentResource>;

macro_rules! bundles {
    ($($file:literal)*) => {
        static ENGLISH: LazyLock<Bundle> =
            LazyLock::new(|| bundle(english(), &[$(include_str!(concat!("../locales/en/", $file, ".ftl"))),*]));
        static KOREAN: LazyLock<Bundle> =
            LazyLock::new(|| bundle(korean(), &[$(include_str!(concat!("../locales/ko/", $file, ".ftl"))),*]));
    };
}

bundles! {
    "alerts" "assistant" "console" "dev" "discord" "errands" "facts" "import" "insights" "jobs" "models"
    "people" "reading" "setup" "teams" "terminal" "tools" "upgrade" "upkeep" "voice" "watching"
}

static IN_KOREAN: AtomicBool = AtomicBool::new(false);

fn bundle(language: LanguageIdentifier, files: &[&str]) -> Bundle {
    let mut bundle = Bundle::new_concurrent(vec![language]);
    // Direction marks would end up in copied commands and paths.
    bundle.set_use_isolating(false);
    for &file in files {
        let resource = FluentResource::try_new(file.to_owned()).expect("the shipped wording parses");
        bundle.add_resource(resource).expect("the shipped wording has unique keys");
    }
    bundle
}

/// Sets the language of every later sentence in this process. A language without wording gives English.
pub(crate) fn choose(language: Option<&str>) {
    let tag = language.and_then(|tag| tag.parse::<LanguageIdentifier>().ok());
    IN_KOREAN.store(tag.is_some_and(|tag| tag.language == korean().language), Ordering::Relaxed);
}

/// For a process that has no other use for the settings. A mistake in them is for their user to report.
pub fn follow_settings(home: &crate::Home) {
    let _ = crate::Settings::load(&home.settings());
}

fn korean() -> LanguageIdentifier {
    "ko".parse().expect("a language tag")
}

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
    let bundle = if IN_KOREAN.load(Ordering::Relaxed) && KOREAN.has_message(key) { &KOREAN } else { &ENGLISH };
    let Some(pattern) = bundle.get_message(key).and_then(|message| message.value()) else { return key.to_owned() };
    let arguments: FluentArgs<'_> = values
        .iter()
        .map(|(name, value)| (*name, if *name == "count" { FluentValue::try_number(value) } else { value.into() }))
        .collect();
    bundle.format_pattern(pattern, Some(&arguments), &mut Vec::new()).into_owned()
}
