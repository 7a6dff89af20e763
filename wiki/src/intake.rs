//! Keeping many facts at once, so that each page is written once.

use anyhow::Result;
use matins_store::Fact;

use crate::Wiki;
use crate::desk::Desk;

impl Wiki {
    /// They are kept private. Those that their person has already are passed over.
    pub async fn keep_all(&self, facts: Vec<Fact>) -> Result<()> {
        let (mut desk, mut new) = (Desk::open(self).await?, Vec::new());
        for mut fact in facts.into_iter().map(|fact| Fact { shared: false, ..fact }) {
            self.check(&fact.text)?;
            if desk.known(&fact).await?.is_none() {
                desk.file(&mut fact)?;
                new.push(fact);
            }
        }
        desk.save(new).await?;
        desk.publish().await
    }
}
