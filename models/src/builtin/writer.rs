//! Writing an answer token by token, on a thread that may block.

use std::sync::Mutex;

use anyhow::{anyhow, ensure};
use tokenizers::Tokenizer;
use tokio::sync::mpsc::UnboundedSender;

use super::network::Network;
use super::prompt::Template;
use super::size::Files;
use crate::{Brief, Reply};

const MOST_TOKENS: usize = 256;
/// The prompt is read in pieces, so that a cancelled call stops soon.
const PIECE: usize = 64;
/// A run of this many tokens that comes round again means that the model is going in circles.
const CIRCLE: usize = 12;

pub enum Event {
    /// This many tokens of the prompt.
    Read(usize),
    /// One token, and the characters that it completes.
    Wrote(Option<String>),
}

pub struct Writer {
    template: Template,
    /// Locked, since a cancelled call's thread may still be at work when the next one starts.
    network: Mutex<Network>,
}

impl Writer {
    pub fn load(files: &Files) -> anyhow::Result<Self> {
        let shape = serde_json::from_slice(&std::fs::read(&files.config)?)?;
        let (network, tokenizer) = std::thread::scope(|scope| {
            let tokenizer = scope.spawn(|| Tokenizer::from_file(&files.tokenizer));
            (Network::load(&files.weights, shape), tokenizer.join())
        });
        let tokenizer = tokenizer.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        matins_host::release_memory();
        Ok(Self { template: Template::new(tokenizer.map_err(|error| anyhow!(error))?)?, network: Mutex::new(network?) })
    }

    /// Stops when nobody is listening any more.
    pub fn write(&self, brief: &Brief, events: &UnboundedSender<Event>) -> anyhow::Result<Reply> {
        let tell = |event| {
            ensure!(events.send(event).is_ok(), "cancelled");
            Ok(())
        };
        let prompt = self.template.prompt(brief)?;
        let network = matins_host::locked(&self.network);
        let mut context = network.context(prompt.tokens.len() + MOST_TOKENS);
        let mut next = self.template.end;
        for piece in prompt.tokens.chunks(PIECE) {
            tell(Event::Read(piece.len()))?;
            next = network.read(piece, &mut context)?;
        }

        let mut reply = Reply { passages_read: Some(prompt.passages_read), ..Reply::default() };
        let mut decoder = self.template.tokenizer.decode_stream(true);
        let mut written = Vec::new();
        while next != self.template.end && !goes_in_circles(&written) {
            if written.len() == MOST_TOKENS {
                reply.cut_short = true;
                break;
            }
            written.push(next);
            // The decoder's own error quotes the text.
            let text = decoder.step(next).map_err(|_| anyhow!("the answer could not be decoded"))?;
            let text = text.map(|text| if reply.text.is_empty() { format!("{}{text}", prompt.opening) } else { text });
            reply.text.extend(text.as_deref());
            tell(Event::Wrote(text))?;
            next = network.read(&[next], &mut context)?;
        }
        Ok(reply)
    }
}

fn goes_in_circles(tokens: &[u32]) -> bool {
    let mut runs = tokens.windows(CIRCLE);
    runs.next_back().is_some_and(|latest| runs.any(|earlier| earlier == latest))
}
