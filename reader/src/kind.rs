//! Which format a file's name stands for.

use std::path::Path;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Markdown,
    Text,
    Code,
    Html,
    Pdf,
    Office,
    Workbook,
    Delimited,
    Epub,
    Picture,
}

const EXTENSIONS: [(Kind, &str); 10] = [
    (Kind::Markdown, "md markdown mdown mkd mdx qmd rmd"),
    (Kind::Text, "txt text log rst adoc asciidoc org tex bib srt vtt ics vcf"),
    (Kind::Html, "html htm xhtml"),
    (Kind::Pdf, "pdf"),
    (Kind::Office, "docx docm dotx pptx pptm ppsx"),
    (Kind::Workbook, "xlsx xlsm xlsb xls ods"),
    (Kind::Delimited, "csv tsv tab"),
    (Kind::Epub, "epub"),
    (Kind::Picture, "png jpg jpeg webp gif tif tiff bmp"),
    (
        Kind::Code,
        "rs py pyi js mjs cjs jsx ts mts cts tsx json jsonc json5 jsonl ndjson yaml yml toml xml ini cfg conf \
         properties c h cc cpp cxx hh hpp hxx cu cs fs fsx vb go java kt kts scala sbt groovy gradle clj cljs swift m \
         mm rb rake php pl pm lua r jl dart ex exs erl hrl hs elm ml mli nim zig d v sv vhd vhdl asm s f f90 pas lisp \
         el scm rkt tcl sol ino gd sh bash zsh fish ps1 psm1 bat cmd awk vim sql graphql gql proto css scss sass less \
         vue svelte astro erb j2 jinja hbs ftl tf hcl nix cmake mk bzl dockerfile service timer diff patch glsl wgsl",
    ),
];

const NAMES: [(Kind, &str); 2] = [
    (Kind::Text, "readme license licence copying notice authors changelog changes todo notes install"),
    (
        Kind::Code,
        "makefile gnumakefile dockerfile containerfile justfile rakefile gemfile brewfile vagrantfile jenkinsfile \
         procfile caddyfile pkgbuild crontab go.mod meson.build",
    ),
];

impl Kind {
    pub(crate) fn of(name: &Path) -> Option<Self> {
        let listed = |lists: &[(Self, &str)], word: &std::ffi::OsStr| {
            let word = word.to_str()?;
            let has_word = |list: &str| list.split(' ').any(|known| known.eq_ignore_ascii_case(word));
            lists.iter().find(|(_, list)| has_word(list)).map(|(kind, _)| *kind)
        };
        name.extension().and_then(|end| listed(&EXTENSIONS, end)).or_else(|| listed(&NAMES, name.file_name()?))
    }
}

/// Whether it is a recording, which `voice` reads.
pub fn is_audio(name: &Path) -> bool {
    let endings = ["ogg", "oga", "opus", "mp3", "m4a", "aac", "wav", "flac", "weba"];
    name.extension().is_some_and(|end| endings.iter().any(|known| end.eq_ignore_ascii_case(known)))
}

/// Whether a file of this name can be read. The file itself is not looked at.
pub fn is_supported(name: &Path) -> bool {
    Kind::of(name).is_some()
}
