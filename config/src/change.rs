//! An edit of `matins.toml` and `.env` that leaves the rest of each as it was written.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use toml_edit::{DocumentMut, Item, Table, Value};

use crate::{Config, Home, Settings, read_if_present, replace, say};

/// It is written at once, so that it can be tried, and taken back when dropped unless it is kept.
pub struct Change {
    home: Home,
    before: Vec<(PathBuf, Option<String>)>,
}

impl Change {
    pub fn of(home: &Home) -> Self {
        Self { home: home.clone(), before: Vec::new() }
    }

    pub fn config(&self) -> Result<Config> {
        Config::load(self.home.clone())
    }

    pub fn keep(mut self) {
        self.before.clear();
    }

    /// It is an error if the environment has another value, which would win.
    pub fn secret(&mut self, name: &str, value: &str) -> Result<()> {
        let is_odd = |it: char| it == '\'' || it.is_control();
        ensure!(!value.contains(is_odd), say!("setup-bad-secret", name = name));
        ensure!(inherited(name).is_none_or(|other| other == value), say!("setup-shadowed", name = name));
        let sets_it = |line: &str| {
            line.split_once('=').is_some_and(|(left, _)| left.trim().trim_start_matches("export ").trim() == name)
        };
        let entry = format!("{name}='{value}'");
        self.rewrite(self.home.secrets(), |text| {
            let lines = text.lines().map(|line| if sets_it(line) { &entry } else { line });
            let added = (!text.lines().any(sets_it)).then_some(entry.as_str());
            Ok(lines.chain(added).flat_map(|line| [line, "\n"]).collect())
        })
    }

    /// Copies a variable from the environment, which a service does not inherit.
    pub fn inherit(&mut self, name: &str) -> Result<()> {
        inherited(name).map_or(Ok(()), |value| self.secret(name, &value))
    }

    pub fn set(&mut self, table: &str, key: &str, value: impl Into<Value>) -> Result<()> {
        self.edit(|document| {
            let (item, mut value) = (&mut table_in(document, table)[key], value.into());
            if let Some(old) = item.as_value() {
                *value.decor_mut() = old.decor().clone();
            }
            *item = Item::Value(value);
        })
    }

    /// Puts a table at the head of a list of tables, such as `models` or `alerts.routes`.
    pub fn prepend(&mut self, list: &str, entry: impl IntoIterator<Item = (&'static str, Value)>) -> Result<()> {
        self.edit(|document| {
            let item = match list.split_once('.') {
                Some((table, list)) => &mut table_in(document, table)[list],
                None => &mut document[list],
            };
            let mut entry = Table::from_iter(entry);
            if let Some(inline) = item.as_array_mut() {
                return inline.insert(0, entry.into_inline_table());
            }
            if let Some(tables) = item.or_insert(toml_edit::array()).as_array_of_tables_mut() {
                entry.set_position(tables.get(0).and_then(Table::position));
                tables.insert(0, entry);
            }
        })
    }

    fn edit(&mut self, edit: impl FnOnce(&mut DocumentMut)) -> Result<()> {
        self.rewrite(self.home.settings(), |text| {
            let mut document = text.parse()?;
            edit(&mut document);
            let text = document.to_string();
            Settings::parse(&text).map(|_| text)
        })
    }

    fn rewrite(&mut self, path: PathBuf, edit: impl FnOnce(&str) -> Result<String>) -> Result<()> {
        let before = read_if_present(&path)?;
        let after = edit(before.as_deref().unwrap_or_default()).with_context(|| path.display().to_string())?;
        replace(&path, &after).with_context(|| path.display().to_string())?;
        self.before.push((path, before));
        Ok(())
    }
}

impl Drop for Change {
    fn drop(&mut self) {
        for (path, text) in self.before.iter().rev() {
            if let Err(error) = text.as_ref().map_or_else(|| fs::remove_file(path), |text| replace(path, text)) {
                eprintln!("{}", say!("setup-not-restored", path = path.display(), cause = error));
            }
        }
    }
}

/// A variable of the environment, unless it is blank.
pub fn inherited(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// An inline table is spelled out, since it could not hold a list of tables.
fn table_in<'a>(document: &'a mut DocumentMut, name: &str) -> &'a mut Item {
    let item = &mut document[name];
    let table = std::mem::take(item).into_table().unwrap_or_else(|_| {
        let mut table = Table::new();
        table.set_implicit(true);
        table
    });
    *item = Item::Table(table);
    item
}
