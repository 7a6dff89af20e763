//! The program's own file: taking its successor from a release archive, and swapping the two.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use matins_config::say;

const PROGRAM: &str = "matins";
const PREVIOUS: &str = "previous";

/// At every moment, `program` is one whole version or the other.
pub struct Installation {
    pub program: PathBuf,
    /// What the last upgrade replaced.
    pub previous: PathBuf,
    /// Beside the program, so that a rename puts it in place.
    pub staged: PathBuf,
    /// This process was started from `previous`.
    pub is_previous: bool,
}

impl Installation {
    pub fn own() -> Result<Self> {
        let own = std::env::current_exe()?.canonicalize()?;
        let is_previous = own.extension().is_some_and(|ending| ending == PREVIOUS);
        let program = if is_previous { own.with_extension("") } else { own };
        let (previous, staged) = (program.with_added_extension(PREVIOUS), program.with_added_extension("new"));
        Ok(Self { program, previous, staged, is_previous })
    }

    /// Checks the archive against the checksum beside it, and takes the program out of it. Nothing else is unpacked.
    pub fn stage(&self, archive: &Path) -> Result<()> {
        let mut file = File::open(archive).with_context(|| archive.display().to_string())?;
        let sums = archive.with_added_extension("sha256");
        let listed = fs::read_to_string(&sums).with_context(|| say!("upgrade-no-checksum", path = sums.display()))?;
        let digest = matins_host::sha256(&mut file).with_context(|| archive.display().to_string())?;
        ensure!(
            listed.split_whitespace().next().is_some_and(|sum| sum.eq_ignore_ascii_case(&digest)),
            say!("upgrade-bad-checksum", path = archive.display())
        );
        io::Seek::rewind(&mut file)?;
        let no_release = || say!("upgrade-no-release", path = archive.display());
        let mut files = tar::Archive::new(flate2::read::GzDecoder::new(file));
        let is_program = |entry: &tar::Entry<_>| {
            entry.header().entry_type().is_file() && entry.path().is_ok_and(|path| path.ends_with(PROGRAM))
        };
        let found = files.entries()?.find(|entry| entry.as_ref().map_or(true, is_program));
        let mut entry = found.with_context(no_release)?.with_context(no_release)?;
        self.unstage();
        let mut write = || {
            let mut staged = File::create_new(&self.staged)?;
            io::copy(&mut entry, &mut staged)?;
            staged.set_permissions(self.program.metadata()?.permissions())?;
            staged.sync_all()
        };
        write().with_context(|| say!("upgrade-unwritable", path = self.staged.display()))
    }

    pub fn unstage(&self) {
        let _ = fs::remove_file(&self.staged);
    }

    pub fn replace(&self) -> Result<()> {
        duplicate(&self.program, &self.previous)?;
        rename(&self.staged, &self.program)
    }

    pub fn put_back(&self) -> Result<()> {
        duplicate(&self.previous, &self.program)
    }
}

fn duplicate(from: &Path, to: &Path) -> Result<()> {
    let draft = to.with_added_extension("unfinished");
    let _ = fs::remove_file(&draft);
    fs::hard_link(from, &draft)
        .or_else(|_| fs::copy(from, &draft).and_then(|_| File::open(&draft)?.sync_all()))
        .with_context(|| say!("upgrade-unwritable", path = to.display()))?;
    rename(&draft, to)?;
    // A rename leaves both names if they were one file already.
    let _ = fs::remove_file(&draft);
    Ok(())
}

/// It survives a power cut.
fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to)
        .and_then(|()| File::open(to.parent().unwrap_or(to))?.sync_all())
        .with_context(|| say!("upgrade-unwritable", path = to.display()))
}
