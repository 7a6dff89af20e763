//! How much of a model's window a text takes, judged without the model's tokenizer.

use crate::{Message, Request};

const PER_MESSAGE: usize = 8;
const PER_IMAGE: usize = 800;

/// On the high side for prose. Digits, punctuation and other scripts take more tokens than letters do.
pub fn tokens(text: &str) -> usize {
    let twelfths = |character: char| match character {
        'a'..='z' | 'A'..='Z' | ' ' => 3,
        _ if character.is_ascii() => 9,
        _ => 4 * character.len_utf8(),
    };
    text.chars().map(twelfths).sum::<usize>().div_ceil(12)
}

impl Request {
    pub fn tokens(&self) -> usize {
        let tools = self.tools.iter().map(|tool| tokens(&tool.description) + tokens(&tool.parameters.to_string()));
        let messages = self.messages.iter().map(|message| match message {
            Message::User { text, images } => tokens(text) + PER_IMAGE * images.len(),
            Message::Tool(result) => tokens(&result.text),
            Message::Assistant(reply) => {
                tokens(&reply.text) + reply.calls.iter().map(|call| tokens(&call.arguments.to_string())).sum::<usize>()
            }
        });
        tokens(&self.system) + tools.chain(messages).map(|tokens| tokens + PER_MESSAGE).sum::<usize>()
    }
}

/// Cuts out the middle, since both how a text begins and how it ends matter. False if it was short enough.
pub fn shorten(text: &mut String, bytes: usize) -> bool {
    const GAP: &str = "\n[… left out …]\n";
    if text.len() <= bytes + GAP.len() {
        return false;
    }
    text.replace_range(text.floor_char_boundary(bytes / 2)..text.ceil_char_boundary(text.len() - bytes / 2), GAP);
    true
}
