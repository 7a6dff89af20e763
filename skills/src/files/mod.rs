//! Reading and changing files, in the workspace and in granted folders.

mod forget;
mod place;
mod snapshot;
mod undo;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use matins_config::say;
use matins_models::ToolSpec;
use matins_store::Origin;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::task::spawn_blocking;

use crate::tool::Limit;
use crate::{CallContext, Kit, Listing, Output, Permit, Plan, Realm, Risk, Tool, arguments, spec, text_parameter};
use place::Place;

pub(crate) use undo::Recording;

const MOST_LISTED: usize = 500;
const DIFF_TIME: std::time::Duration = std::time::Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Which {
    Read,
    List,
    Write,
    Edit,
    Delete,
}

struct FileTool(Which, Arc<Kit>);

pub(crate) fn tools(kit: &Arc<Kit>) -> Vec<Arc<dyn Tool>> {
    [Which::Read, Which::List, Which::Write, Which::Edit, Which::Delete]
        .map(|which| Arc::new(FileTool(which, kit.clone())) as _)
        .into()
}

#[derive(Deserialize)]
struct Input {
    #[serde(default)]
    path: String,
    #[serde(default)]
    from: usize,
    content: Option<String>,
    old: Option<String>,
    new: Option<String>,
}

#[async_trait]
impl Tool for FileTool {
    fn spec(&self) -> ToolSpec {
        let (path, text) =
            (text_parameter("Relative to the workspace, or absolute in a granted folder."), text_parameter(""));
        match self.0 {
            Which::Read => spec(
                "read_file",
                "Read a file or a document.",
                json!({ "path": path, "from": { "type": "integer" } }),
                &["path"],
            ),
            Which::List => spec(
                "list_files",
                "List a folder's files. With no path: the workspace, and the granted folders.",
                json!({ "path": path }),
                &[],
            ),
            Which::Write => spec(
                "write_file",
                "Create or replace a file.",
                json!({ "path": text, "content": text }),
                &["path", "content"],
            ),
            Which::Edit => spec(
                "edit_file",
                "Change part of a text file, by replacing text that occurs in it once.",
                json!({ "path": path, "old": text, "new": text }),
                &["path", "old", "new"],
            ),
            Which::Delete => spec("delete_file", "Remove a file.", json!({ "path": path }), &["path"]),
        }
    }

    async fn listing(&self) -> Listing {
        if matches!(self.0, Which::Read | Which::Write) { Listing::Core } else { Listing::OnDemand }
    }

    async fn plan(&self, input: &Value, context: &CallContext<'_>) -> Result<Plan> {
        let (which, input) = (self.0, arguments::<Input>(input)?);
        let place = self.place(&input, context)?;
        let (shown, realm) = (place.shown(), if place.is_workspace { Realm::Workspace } else { Realm::Machine });
        let plan = Plan { scope: Some(shown.clone()), ..Plan::new(self.risk(&place), realm, &shown) };
        if matches!(which, Which::Read | Which::List) {
            return Ok(plan.showing(say!("dry-run-read"), &shown));
        }
        let plan =
            plan.showing(if which == Which::Delete { say!("dry-run-delete") } else { say!("dry-run-write") }, &shown);
        let with_diff = move || {
            let before = place.read()?.map(|(bytes, _)| bytes);
            let after = changed(which, &input, before.as_deref())?;
            anyhow::Ok(after.map(|after| diff(&String::from_utf8_lossy(&before.unwrap_or_default()), &after)))
        };
        Ok(match spawn_blocking(with_diff).await? {
            Ok(Some(diff)) => plan.showing(say!("dry-run-diff"), &diff),
            Ok(None) => plan,
            Err(error) => Plan { flaw: Some(format!("{error:#}")), ..plan },
        })
    }

    async fn call(&self, input: &Value, context: &CallContext<'_>, permit: Permit) -> Result<Output> {
        let input: Input = arguments(input)?;
        let place = self.place(&input, context)?;
        match self.0 {
            Which::Read => {
                let is_outside =
                    place.is_workspace && self.1.outside_files(&place.root).await?.contains(&place.shown());
                let origin = if is_outside { Origin::Outside } else { Origin::Household };
                Ok(Output { origin, ..Output::part(&self.read(place).await?, input.from) })
            }
            Which::List => self.list(&place, context),
            Which::Write | Which::Edit | Which::Delete => {
                let before = place.read()?;
                let after = changed(self.0, &input, before.as_ref().map(|(bytes, _)| &bytes[..]))?;
                let change = place.change(before, after.as_deref().map(str::as_bytes));
                let mode = change.mode;
                self.1.keep_for_undo(permit.receipt, context.caller.id, &[change]).await?;
                spawn_blocking(move || place.write(after.as_deref().map(str::as_bytes), mode)).await??;
                Ok(Output { can_be_undone: true, ..Output::text("Done.") })
            }
        }
    }
}

impl FileTool {
    fn place(&self, input: &Input, context: &CallContext<'_>) -> Result<Place> {
        let place = self.1.place(&input.path, context.readers)?;
        ensure!(
            place.may_write || matches!(self.0, Which::Read | Which::List),
            Limit(format!("{} may only be read.", input.path))
        );
        let is_link = || {
            self.1.workspace(context.readers).is_ok_and(|it| {
                it.join(matins_config::full_path(&input.path).unwrap_or(input.path.clone().into())).is_symlink()
            })
        };
        ensure!(self.0 != Which::Delete || !is_link(), "It is a link, and deleting it would delete what it leads to.");
        Ok(place)
    }

    fn risk(&self, place: &Place) -> Risk {
        match self.0 {
            _ if place.is_hidden() => Risk::Outward,
            Which::Read | Which::List => Risk::Read,
            Which::Delete if !place.is_workspace => Risk::Outward,
            Which::Write | Which::Edit | Which::Delete => Risk::Change,
        }
    }

    /// Text comes as it is, so that it can be edited.
    async fn read(&self, place: Place) -> Result<String> {
        let name = place.shown();
        let (bytes, _) = spawn_blocking(move || place.read()).await??.context("There is no such file.")?;
        let text = match String::from_utf8(bytes) {
            Ok(text) if !text.starts_with("%PDF") => text,
            other => {
                let bytes = other.map_or_else(|error| error.into_bytes(), String::into_bytes);
                let name = if matins_reader::is_supported(Path::new(&name)) { name } else { format!("{name}.txt") };
                matins_reader::text_of(&self.1.reader.read_bytes(&name, bytes).await?.sections)
            }
        };
        ensure!(!matins_reader::holds_private_key(&text), Limit("the file holds a private key.".to_owned()));
        Ok(text)
    }

    fn list(&self, place: &Place, context: &CallContext<'_>) -> Result<Output> {
        let entry = |entry: cap_std::fs::DirEntry| {
            let (name, metadata) = (entry.file_name().into_string().ok()?, entry.metadata().ok()?);
            Some(if metadata.is_dir() { format!("{name}/") } else { format!("{name} ({} bytes)", metadata.len()) })
        };
        let mut lines: Vec<_> =
            place.open_root()?.read_dir(Path::new(".").join(&place.path))?.flatten().filter_map(entry).collect();
        lines.sort();
        if let more @ 1.. = lines.len().saturating_sub(MOST_LISTED) {
            lines.splice(MOST_LISTED.., [format!("… and {more} more")]);
        }
        lines.extend(lines.is_empty().then(|| "(no files)".to_owned()));
        if place.is_workspace && place.path == Path::new("") && context.is_owner() && context.is_private() {
            let config = self.1.config.get();
            for (folders, right) in
                [(&config.settings.tools.read, "read"), (&config.settings.tools.write, "read and write")]
            {
                lines.extend(folders.iter().map(|folder| format!("Granted, to {right}: {}", folder.display())));
            }
        }
        Ok(Output::text(lines.join("\n")))
    }
}

/// What the file would hold. `None` if it would be gone.
fn changed(which: Which, input: &Input, before: Option<&[u8]>) -> Result<Option<String>> {
    if which == Which::Write {
        return input.content.clone().context("invalid arguments: missing field `content`").map(Some);
    }
    let before = before.context("There is no such file.")?;
    if which == Which::Delete {
        return Ok(None);
    }
    let text = str::from_utf8(before).ok().context("It is not UTF-8 text, so it cannot be edited in part.")?;
    let (old, new) =
        input.old.as_ref().zip(input.new.as_ref()).context("invalid arguments: `old` and `new` are needed")?;
    replaced_once(text, old, new).map(Some)
}

/// A model ends its lines in `\n`, so they are fitted to those of the text.
pub fn replaced_once(text: &str, old: &str, new: &str) -> Result<String> {
    let fits = !text.contains("\r\n") || old.contains('\n') && text.contains(old);
    let [old, new] =
        [old, new].map(|it| if fits { it.to_owned() } else { it.replace("\r\n", "\n").replace('\n', "\r\n") });
    let count = text.matches(&old).count();
    ensure!(count == 1, "The old text occurs {count} times, and must occur once.");
    Ok(text.replacen(&old, &new, 1))
}

fn diff(before: &str, after: &str) -> String {
    similar::TextDiff::configure()
        .timeout(DIFF_TIME)
        .diff_lines(before, after)
        .unified_diff()
        .missing_newline_hint(false)
        .to_string()
}
