//! Which size of SmolLM2 suits the machine, and its files.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Context;
use matins_config::say;
use matins_host::Hub;

const GIB: u64 = 1 << 30;
const FILES: [&str; 3] = ["model.safetensors", "config.json", "tokenizer.json"];

struct Size {
    name: &'static str,
    /// The least with which the first word comes within a few seconds.
    cores: usize,
    memory: u64,
    /// When loaded.
    megabytes: u64,
}

/// Smallest first.
const SIZES: [Size; 3] = [
    Size { name: "SmolLM2-135M-Instruct", cores: 0, memory: 0, megabytes: 300 },
    Size { name: "SmolLM2-360M-Instruct", cores: 4, memory: 2 * GIB, megabytes: 600 },
    Size { name: "SmolLM2-1.7B-Instruct", cores: 16, memory: 8 * GIB, megabytes: 3800 },
];

pub struct Files {
    pub weights: PathBuf,
    pub config: PathBuf,
    pub tokenizer: PathBuf,
}

pub struct Shelf {
    hub: Hub,
    current: AtomicUsize,
    /// The settings name this size, so no other will do.
    named: bool,
}

impl Shelf {
    pub fn new(name: Option<&str>, hub: Hub) -> anyhow::Result<Self> {
        let size = match name {
            Some(name) => named(name).with_context(|| {
                say!("model-builtin-unknown", name = name, names = SIZES.map(|size| size.name).join(", "))
            })?,
            None => {
                let largest = fitting(matins_host::cores(), matins_host::free_memory());
                // Free memory varies from start to start, which is no reason for another download.
                let is_cached = |size: &usize| FILES.iter().all(|file| hub.cached(&repo(*size), file).is_some());
                (0..=largest).rfind(is_cached).unwrap_or(largest)
            }
        };
        Ok(Self { hub, current: AtomicUsize::new(size), named: name.is_some() })
    }

    pub fn current(&self) -> &'static str {
        SIZES[self.current.load(Ordering::Relaxed)].name
    }

    pub fn bytes(&self) -> u64 {
        SIZES[self.current.load(Ordering::Relaxed)].megabytes * 1_000_000
    }

    /// The current size's files, or those of a smaller one if they cannot be had.
    pub async fn fetch(&self) -> anyhow::Result<Files> {
        let mut size = self.current.load(Ordering::Relaxed);
        loop {
            match self.files(size).await {
                Ok(files) => {
                    self.current.store(size, Ordering::Relaxed);
                    return Ok(files);
                }
                Err(error) if self.named || size == 0 => return Err(error),
                Err(error) => tracing::warn!("trying a smaller built-in model: {error:#}"),
            }
            size -= 1;
        }
    }

    async fn files(&self, size: usize) -> anyhow::Result<Files> {
        let repo = repo(size);
        let [weights, config, tokenizer] = FILES.map(|file| self.hub.file(&repo, file));
        Ok(Files { weights: weights.await?, config: config.await?, tokenizer: tokenizer.await? })
    }
}

fn repo(size: usize) -> String {
    format!("HuggingFaceTB/{}", SIZES[size].name)
}

fn fitting(cores: usize, free_memory: u64) -> usize {
    SIZES.iter().rposition(|size| cores >= size.cores && free_memory >= size.memory).unwrap_or(0)
}

/// Takes anything from `360m` to the repository's full name.
fn named(name: &str) -> Option<usize> {
    let short = |name: &str| {
        let name = name.to_lowercase();
        name.trim_start_matches("huggingfacetb/")
            .trim_start_matches("smollm2-")
            .trim_end_matches("-instruct")
            .to_owned()
    };
    SIZES.iter().position(|size| short(size.name) == short(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_cores_and_memory_must_suffice() {
        assert_eq!([fitting(2, 64 * GIB), fitting(32, GIB), fitting(8, 64 * GIB), fitting(16, 8 * GIB)], [0, 0, 1, 2]);
    }

    #[test]
    fn a_size_has_several_names() {
        let names = ["135m", "SmolLM2-360M", "HuggingFaceTB/SmolLM2-1.7B-Instruct", "llama"];
        assert_eq!(names.map(named), [Some(0), Some(1), Some(2), None]);
    }
}
