//! A diff as git prints it, with no renames.

#[derive(Debug, Default)]
pub(crate) struct File<'a> {
    /// Empty if git had to quote it.
    pub path: &'a str,
    pub is_new: bool,
    pub is_deleted: bool,
    /// Its new mode, if that is not its old one.
    pub mode: &'a str,
    pub hunks: Vec<Hunk<'a>>,
}

#[derive(Debug, Default)]
pub(crate) struct Hunk<'a> {
    /// In a diff with no context: how many lines of the old file come before it.
    pub after: usize,
    pub removed: Vec<&'a str>,
    pub added: Vec<&'a str>,
}

impl<'a> File<'a> {
    pub fn added(&self) -> impl Iterator<Item = &'a str> {
        self.hunks.iter().flat_map(|hunk| hunk.added.iter().copied())
    }

    pub fn removed(&self) -> impl Iterator<Item = &'a str> {
        self.hunks.iter().flat_map(|hunk| hunk.removed.iter().copied())
    }
}

pub(crate) fn files(diff: &str) -> Vec<File<'_>> {
    let mut files = Vec::<File<'_>>::new();
    for line in diff.split('\n') {
        if let Some(paths) = line.strip_prefix("diff --git ") {
            // "a/PATH b/PATH", where the path may have spaces.
            let path = paths.strip_prefix("a/").and_then(|_| paths.get(2..paths.len() / 2));
            files.push(File { path: path.unwrap_or_default(), ..File::default() });
        }
        let Some(file) = files.last_mut() else { continue };
        if let Some(old) = line.strip_prefix("@@ -").and_then(|rest| rest.split(' ').next()) {
            let (start, count) = old.split_once(',').unwrap_or((old, "1"));
            let after = start.parse::<usize>().unwrap_or_default().saturating_sub(usize::from(count != "0"));
            file.hunks.push(Hunk { after, ..Hunk::default() });
        } else if let Some(hunk) = file.hunks.last_mut() {
            hunk.added.extend(line.strip_prefix('+'));
            hunk.removed.extend(line.strip_prefix('-'));
        } else if let Some(mode) = line.strip_prefix("new file mode ").or(line.strip_prefix("new mode ")) {
            (file.is_new, file.mode) = (line.contains("file"), mode);
        } else {
            file.is_deleted |= line.starts_with("deleted file mode ");
        }
    }
    files
}

/// The old text with only these hunks, which have no context, applied to it.
pub(crate) fn applied(old: &str, hunks: &[&Hunk<'_>]) -> String {
    let mut lines: Vec<_> = old.split_terminator('\n').collect();
    for hunk in hunks.iter().rev() {
        let from = hunk.after.min(lines.len());
        lines.splice(from..(from + hunk.removed.len()).min(lines.len()), hunk.added.iter().copied());
    }
    lines.iter().flat_map(|line| [line, "\n"]).collect()
}
