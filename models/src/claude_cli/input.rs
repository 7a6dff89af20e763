//! A whole conversation as the one message that Claude Code takes.

use serde_json::{Value, json};

use crate::Message;
use crate::provider::Offer;

const EARLIER: &str = "The conversation so far, one JSON object a line:";
const CALLS: &str = "For that last message, you have already made these tool calls and got these results, one JSON object \
                     a line. Go on from there, and do not repeat them:";

pub(super) fn message(offer: Offer<'_>) -> Value {
    let messages = &offer.request.messages;
    let (earlier, rest) = messages.split_at(offer.request.stable.min(messages.len()));
    let (question, later) = rest.split_at(rest.len().min(1));
    let transcript = |heading: &str, messages: &[Message]| {
        let lines = messages.iter().fold(heading.to_owned(), |text, message| format!("{text}\n{}", entry(message)));
        (!messages.is_empty()).then(|| json!({ "type": "text", "text": lines }))
    };
    let mut content = Vec::from_iter(transcript(EARLIER, earlier));
    if let [Message::User { text, images }] = question {
        let source =
            |image: &crate::Image| json!({ "type": "base64", "media_type": image.media_type, "data": image.base64 });
        content.extend(
            images.iter().filter(|_| offer.images).map(|image| json!({ "type": "image", "source": source(image) })),
        );
        content.push(json!({ "type": "text", "text": text }));
    }
    content.extend(transcript(CALLS, later));
    // Without `client_composed`, an `@/path` in the text would attach that file, and a leading slash would run a
    // command.
    json!({ "type": "user", "client_composed": true, "message": { "role": "user", "content": content } })
}

fn entry(message: &Message) -> Value {
    match message {
        Message::User { text, .. } => json!({ "person": text }),
        Message::Assistant(reply) if reply.calls.is_empty() => json!({ "you": reply.text }),
        Message::Assistant(reply) => json!({ "you": reply.text, "you_called": reply.calls }),
        Message::Tool(result) => json!({ "result_of": result.call_id, "failed": result.is_error, "text": result.text }),
    }
}
