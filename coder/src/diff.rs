//! A diff as git prints it, with no renames.

#[derive(Debug, Default)]
pub(crate) struct File<'a> {
    /// Empty if git had to quote it.
    pub path: &'a str,
    pub is_new: bool,
    pub is_deleted: bool,
    /// Its new mode, if that is not its old one.
    pub mode: &'a str,
    pub added: Vec<&'a str>,
    pub removed: Vec<&'a str>,
}

pub(crate) fn files(diff: &str) -> Vec<File<'_>> {
    let (mut files, mut is_header) = (Vec::<File<'_>>::new(), true);
    for line in diff.split('\n') {
        if let Some(paths) = line.strip_prefix("diff --git ") {
            // "a/PATH b/PATH", where the path may have spaces.
            let path = paths.strip_prefix("a/").and_then(|_| paths.get(2..paths.len() / 2));
            files.push(File { path: path.unwrap_or_default(), ..File::default() });
            is_header = true;
        }
        let Some(file) = files.last_mut() else { continue };
        is_header &= !line.starts_with("@@ ");
        if !is_header {
            file.added.extend(line.strip_prefix('+'));
            file.removed.extend(line.strip_prefix('-'));
        } else if let Some(mode) = line.strip_prefix("new file mode ").or(line.strip_prefix("new mode ")) {
            (file.is_new, file.mode) = (line.contains("file"), mode);
        } else {
            file.is_deleted |= line.starts_with("deleted file mode ");
        }
    }
    files
}
