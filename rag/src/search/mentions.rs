//! Every passage that has certain words, for forgetting. Nothing is ranked, and nothing is left out.

use std::collections::BTreeSet;

use anyhow::Result;
use matins_store::Passage;

use super::keywords::any_of;
use crate::Memory;
use crate::text::language::Language;
use crate::text::terms::stem;

impl Memory {
    /// Those with all the words of any one of `phrases`, each as [`crate::Chunker::telling_words`] gives them.
    /// They are of every audience, so they are never to be shown as they are.
    pub async fn mentions(&self, phrases: &[Vec<String>], limit: usize) -> Result<Vec<Passage>> {
        self.mending(|| self.mentions_once(phrases, limit)).await
    }

    async fn mentions_once(&self, phrases: &[Vec<String>], limit: usize) -> Result<Vec<Passage>> {
        self.complete_keywords().await?;
        let totals = self.store.chunk_totals().await?;
        let languages: Vec<_> = totals.iter().map(|total| Language::of_code(&total.language)).collect();
        let word = |word: &String| {
            let stems: BTreeSet<_> = languages.iter().map(|language| stem(word, *language)).collect();
            any_of(stems.iter().map(|stem| format!("\"{stem}\"")))
        };
        let phrase = |words: &Vec<String>| format!("({})", words.iter().map(word).collect::<Vec<_>>().join(" AND "));
        let mut ids = BTreeSet::new();
        for words in phrases.iter().filter(|words| !words.is_empty() && !languages.is_empty()) {
            ids.extend(self.store.newest_matches(&phrase(words), None, limit).await?);
        }
        self.store.passages(&Vec::from_iter(ids), None, &[]).await
    }
}
