//! Outside text makes the gate ask. So it stays in a prompt only while it may matter, or one page would cost approvals
//! for ever.

use std::time::Duration;

use matins_store::{Message, Millis, Origin, PassageKind, Person};

use crate::Recalled;

/// A pause this long ends a sitting.
const PAUSE: Duration = Duration::from_secs(30 * 60);
const LEFT_OUT: &str = "(Left out, because it holds outside text. search_memory finds it.)";

/// Leaves outside text only in the messages since the last long pause before `now`. A guest's history is all outside
/// text.
pub fn quarantine_earlier(history: &mut [Message], mut now: Millis, asker: &Person) {
    let is_recent = |message: &&Message| std::mem::replace(&mut now, message.sent_at).since(message.sent_at) < PAUSE;
    let earlier = history.len() - history.iter().rev().take_while(is_recent).count();
    quarantine(&mut history[..earlier], asker);
}

pub(crate) fn quarantine(messages: &mut [Message], asker: &Person) {
    for message in
        messages.iter_mut().filter(|message| asker.is_household() && message.provenance.origin == Origin::Outside)
    {
        let own_words = (message.person == Some(asker.id)).then_some(&message.content.text);
        let text = own_words.map_or(LEFT_OUT.to_owned(), |words| format!("{words}\n{LEFT_OUT}"));
        (message.content, message.provenance.origin) =
            (matins_store::Content { text, ..Default::default() }, Origin::Household);
    }
}

/// Outside text is recalled unasked only where it is the best match or surely relevant, and never from Matins' own
/// replies.
pub fn worth_recalling(mut recalled: Vec<Recalled>, asker: &Person) -> Vec<Recalled> {
    let is_outside = |it: &Recalled| asker.is_household() && it.passage.provenance.origin == Origin::Outside;
    recalled.retain(|it| !is_outside(it) || it.passage.kind != PassageKind::Reply);
    if !recalled.iter().enumerate().any(|(at, it)| is_outside(it) && (at == 0 || it.close)) {
        recalled.retain(|it| !is_outside(it));
    }
    recalled
}

pub fn is_quarantined(message: &Message) -> bool {
    message.content.text.ends_with(LEFT_OUT)
}
