//! Conversations that were held elsewhere.

use std::collections::HashMap;

use anyhow::Result;
use sqlx::types::Json;

use crate::chunks::{Parent, document_thread};
use crate::provenance::BindProvenance;
use crate::{ChunkId, Millis, NewChunk, PassageKind, Provenance, Store, chunks};

#[derive(Clone, Debug)]
pub struct ImportedMessage {
    pub id: String,
    pub time: Millis,
    pub chunks: Vec<NewChunk>,
}

impl Store {
    /// A message is known by its conversation, id and time. One whose text differs is replaced.
    /// Gives how many were added or replaced.
    pub async fn import_messages(
        &self,
        conversations: &HashMap<String, Vec<ImportedMessage>>,
        provenance: &Provenance,
    ) -> Result<usize> {
        let mut transaction = self.begin().await?;
        let (mut wanted, mut outdated) = (Vec::new(), Vec::new());
        for (conversation, messages) in conversations {
            let document: i64 = sqlx::query_scalar(
                "INSERT INTO documents (key, stamp, audience, origin, sources) VALUES ('chat:' || ?, '', ?, ?, ?)
                 ON CONFLICT DO UPDATE SET stamp = '' RETURNING id",
            )
            .bind(conversation)
            .bind_provenance(provenance)
            .fetch_one(&mut *transaction)
            .await?;
            let query = sqlx::query_as(
                "SELECT source, place, id, digest FROM chunks WHERE thread = ? AND place IN (SELECT value
                 FROM json_each(?)) ORDER BY id",
            );
            let times: Vec<_> = messages.iter().map(|message| message.time).collect();
            let found: Vec<(String, Millis, ChunkId, i64)> =
                query.bind(document_thread(document)).bind(Json(times)).fetch_all(&mut *transaction).await?;
            let mut stored = HashMap::<_, Vec<_>>::new();
            for (source, time, id, digest) in found {
                stored.entry((source, time)).or_default().push((id, digest));
            }
            let latest: HashMap<_, _> =
                messages.iter().enumerate().map(|(at, message)| ((&message.id, message.time), at)).collect();
            for (_, message) in
                messages.iter().enumerate().filter(|(at, message)| latest[&(&message.id, message.time)] == *at)
            {
                let known = stored.remove(&(message.id.clone(), message.time)).unwrap_or_default();
                if !known.iter().map(|(_, digest)| *digest).eq(message.chunks.iter().map(|chunk| chunk.digest)) {
                    outdated.extend(known.into_iter().map(|(id, _)| id));
                    wanted.push((
                        Parent::document(document, PassageKind::Said, &message.id, message.time, provenance),
                        &message.chunks,
                    ));
                }
            }
        }
        chunks::remove(&mut transaction, &outdated).await?;
        chunks::insert(&mut transaction, wanted.iter().flat_map(|(parent, chunks)| parent.rows(chunks)).collect())
            .await?;
        transaction.commit().await?;
        Ok(wanted.len())
    }
}
