//! A backup as a file: a gzipped tar of the database and the owner's own files, encrypted with age if there is a key.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Write};
use std::path::Path;

use age::secrecy::SecretString;
use anyhow::{Context, Result, ensure};
use matins_config::{Home, say};
use matins_store::{Inspection, Millis};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::task::spawn_blocking;

pub(super) const DATABASE: &str = "matins.db";
const MANIFEST: &str = "manifest.json";
/// The index is not among them, since it is built again from the database.
pub(super) const OWN_FILES: [&str; 11] = [
    "matins.toml",
    ".env",
    "mcp.json",
    "jobs",
    "watches",
    "teams",
    "skills",
    "prompts",
    "wiki",
    "workspace",
    "chat-history",
];

/// What opens an encrypted backup.
#[derive(Clone, Default)]
pub struct Key {
    pub passphrase: Option<String>,
    /// The text of an age identity file.
    pub identities: Option<String>,
}

pub(crate) enum Lock {
    None,
    Passphrase(String),
    Recipients(Vec<Box<dyn age::Recipient + Send>>),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    pub time: Millis,
    pub rows: BTreeMap<String, i64>,
    /// The size of each file.
    pub files: BTreeMap<String, u64>,
}

/// `scratch` is an empty folder. The `secret` files are left out.
pub(super) async fn pack(home: &Home, to: &Path, scratch: &Path, lock: Lock, secret: Vec<&'static str>) -> Result<()> {
    let (time, copy) = (Millis::now(), scratch.join(DATABASE));
    inspect(&home.database()).await?.copy_to(&copy).await?;
    let manifest = Manifest { time, rows: inspect(&copy).await?.counts().await?, files: BTreeMap::new() };
    let (home, to) = (home.path().to_owned(), to.to_owned());
    spawn_blocking(move || {
        let file = File::create(to)?;
        let (mut plain, write) =
            (BufWriter::new(&file), |output: &mut dyn Write| write(output, &home, &copy, manifest, &secret));
        let encryptor = match lock {
            Lock::None => None,
            Lock::Passphrase(passphrase) => Some(age::Encryptor::with_user_passphrase(SecretString::from(passphrase))),
            Lock::Recipients(all) => Some(age::Encryptor::with_recipients(all.iter().map(|it| &**it as _))?),
        };
        match encryptor {
            Some(encryptor) => {
                let mut sealed = encryptor.wrap_output(&mut plain)?;
                write(&mut sealed)?;
                sealed.finish()?;
            }
            None => write(&mut plain)?,
        }
        plain.flush()?;
        std::fs::remove_file(&copy)?;
        Ok(file.sync_all()?)
    })
    .await?
}

fn write(output: &mut dyn Write, home: &Path, database: &Path, mut manifest: Manifest, secret: &[&str]) -> Result<()> {
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(output, flate2::Compression::fast()));
    archive.append_path_with_name(database, DATABASE)?;
    for root in
        OWN_FILES.iter().filter(|name| !secret.contains(name)).map(|name| home.join(name)).filter(|root| root.exists())
    {
        for entry in ignore::WalkBuilder::new(&root).standard_filters(false).build() {
            let added = entry
                .map_err(|error| error.into_io_error().unwrap_or(std::io::ErrorKind::Other.into()))
                .and_then(|entry| {
                    let name = entry.path().strip_prefix(home).unwrap_or(entry.path());
                    let size = append(&mut archive, entry.path(), name, entry.depth() == 0)?;
                    manifest.files.extend(name.to_str().map(str::to_owned).zip(size));
                    Ok(())
                });
            // It was removed meanwhile.
            if !added.as_ref().is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound) {
                added.with_context(|| root.display().to_string())?;
            }
        }
    }
    let (text, mut header) = (json!(manifest).to_string(), tar::Header::new_gnu());
    header.set_size(text.len() as u64);
    header.set_mode(0o600);
    archive.append_data(&mut header, MANIFEST, text.as_bytes())?;
    Ok(archive.into_inner()?.finish().map(drop)?)
}

/// Gives a file's size. A link is kept as a link, unless it is to be followed.
fn append(
    archive: &mut tar::Builder<impl Write>,
    path: &Path,
    name: &Path,
    follow: bool,
) -> std::io::Result<Option<u64>> {
    let (found, mut header) =
        (if follow { path.metadata()? } else { path.symlink_metadata()? }, tar::Header::new_gnu());
    header.set_metadata(&found);
    if found.is_file() {
        // Whatever happens to it meanwhile, it must fill exactly the size in its header.
        archive.append_data(&mut header, name, File::open(path)?.chain(std::io::repeat(0)).take(found.len()))?;
    } else if found.is_symlink() {
        archive.append_link(&mut header, name, path.read_link()?)?;
    } else if found.is_dir() {
        archive.append_data(&mut header, name, std::io::empty())?;
    }
    Ok(found.is_file().then_some(found.len()))
}

pub(super) async fn inspect(database: &Path) -> Result<Inspection> {
    Inspection::of(database).await?.with_context(|| say!("backup-no-database"))
}

/// Unpacks it into an empty folder, and checks all of it against its manifest.
pub(super) async fn unpack(from: &Path, into: &Path, key: Key) -> Result<Manifest> {
    let (file, folder) = (from.to_owned(), into.to_owned());
    let damaged = || say!("backup-damaged", path = from.display());
    let input = spawn_blocking(move || opened(&file, key)).await??;
    let read = move || {
        let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(input));
        archive.unpack(&folder)?;
        // Its checksum is at the very end.
        std::io::copy(&mut archive.into_inner(), &mut std::io::sink())?;
        let manifest: Manifest = serde_json::from_slice(&std::fs::read(folder.join(MANIFEST))?)?;
        let is_there =
            |(name, size): (&String, &u64)| folder.join(name).metadata().is_ok_and(|file| file.len() == *size);
        ensure!(manifest.files.iter().all(is_there), say!("backup-incomplete"));
        Ok(manifest)
    };
    let manifest = spawn_blocking(read).await?.with_context(damaged)?;
    let mut database = inspect(&into.join(DATABASE)).await.with_context(damaged)?;
    ensure!(database.flaw().await.is_none() && database.counts().await? == manifest.rows, damaged());
    database.close().await.map(|()| manifest)
}

fn opened(path: &Path, key: Key) -> Result<Box<dyn Read + Send>> {
    let mut input = BufReader::new(File::open(path).with_context(|| path.display().to_string())?);
    if !std::io::BufRead::fill_buf(&mut input)?.starts_with(b"age-encryption.org") {
        return Ok(Box::new(input));
    }
    let mut identities: Vec<Box<dyn age::Identity>> = Vec::new();
    if let Some(passphrase) = key.passphrase {
        let mut identity = age::scrypt::Identity::new(SecretString::from(passphrase));
        // Whatever the machine that made it could afford.
        identity.set_max_work_factor(22);
        identities.push(Box::new(identity));
    }
    if let Some(text) = key.identities {
        identities
            .extend(age::IdentityFile::from_buffer(text.as_bytes())?.into_identities()?.into_iter().map(|it| it as _));
    }
    let opened =
        age::Decryptor::new_buffered(input).and_then(|sealed| sealed.decrypt(identities.iter().map(|it| &**it)));
    Ok(Box::new(opened.ok().with_context(|| say!("backup-locked"))?))
}
