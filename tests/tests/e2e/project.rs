//! Rules about the source tree itself.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use matins_tests::{assert_has, files_under, repository};
use toml::{Table, Value};

/// Lowest first. A crate may use only those of an earlier row.
const LAYERS: [&[&str]; 9] = [
    &["config"],
    &["store", "host", "encoder"],
    &["scheduler", "models", "outbox", "reader"],
    &["skills", "rag", "voice", "import"],
    &["agent", "wiki", "connectors"],
    &["coder", "ops"],
    &["assistant"],
    &["bot", "console"],
    &["cli"],
];

fn read(path: impl AsRef<Path>) -> String {
    let path = repository().join(path);
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn manifest(folder: &str) -> Table {
    read(Path::new(folder).join("Cargo.toml")).parse().unwrap()
}

fn product_crates() -> Vec<String> {
    let root = manifest("");
    let members = root["workspace"]["members"].as_array().unwrap().iter().filter_map(Value::as_str);
    members.filter(|member| *member != "tests").map(str::to_owned).collect()
}

/// Of every kind and for every target.
fn own_dependencies(folder: &str) -> Vec<String> {
    let manifest = manifest(folder);
    let targets = manifest.get("target").and_then(Value::as_table).into_iter().flat_map(Table::values);
    let sections = targets.filter_map(Value::as_table).chain([&manifest]).flatten();
    let lists = sections.filter(|(name, _)| name.ends_with("dependencies")).filter_map(|(_, list)| list.as_table());
    lists.flat_map(Table::keys).filter_map(|name| name.strip_prefix("matins-")).map(str::to_owned).collect()
}

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    files_under(folder).into_iter().filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
}

#[test]
fn each_crate_uses_only_lower_layers() {
    let layer =
        |name: &str| LAYERS.iter().position(|row| row.contains(&name)).unwrap_or_else(|| panic!("{name} has no layer"));
    for name in product_crates() {
        let own = layer(&name);
        for dependency in own_dependencies(&name) {
            assert!(layer(&dependency) < own, "{name} must not use {dependency}");
        }
    }
}

#[test]
fn these_tests_know_none_of_the_products_crates() {
    assert_eq!(own_dependencies("tests"), [""; 0]);
}

#[test]
fn every_sentence_used_is_defined_and_every_one_defined_is_used() {
    let mut used = BTreeSet::new();
    for path in product_crates().iter().flat_map(|name| files(&repository().join(name).join("src"), "rs")) {
        let code: String = read(path).lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        let keys =
            code.split("say!(").skip(1).filter_map(|call| call.trim_start().strip_prefix('"')?.split('"').next());
        used.extend(keys.map(str::to_owned));
    }
    let mut defined = BTreeSet::new();
    for path in files(&repository().join("config/locales/en"), "ftl") {
        let wording = read(path);
        let entries = wording.lines().filter(|line| line.starts_with(|c: char| c.is_ascii_alphabetic()));
        defined.extend(entries.filter_map(|entry| Some(entry.split_once('=')?.0.trim().to_owned())));
    }

    assert!(!used.is_empty());
    let (missing, unused): (Vec<_>, Vec<_>) =
        (used.difference(&defined).collect(), defined.difference(&used).collect());
    assert!(missing.is_empty() && unused.is_empty(), "not defined: {missing:?}\nnot used: {unused:?}");
}

#[test]
fn the_scripts_that_the_readme_names_can_be_run() {
    for script in ["scripts/run", "scripts/test"] {
        assert_has(&read("README.md"), script);
        let mode = repository().join(script).metadata().unwrap().permissions().mode();
        assert!(mode & 0o100 != 0, "{script} is not executable");
    }
}
