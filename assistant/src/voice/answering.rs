//! A live answer is spoken sentence by sentence, while it is still being written.

use std::time::Duration;

use matins_config::Live;
use matins_outbox::{Kind, Letter};
use tokio::time::sleep;

use super::speech::unspoken;
use crate::{Assistant, Room};

/// Speech is made only this many sentences ahead, so that an interruption finds the cores free.
const AHEAD: usize = 2;
const BETWEEN_LOOKS: Duration = Duration::from_millis(20);

pub(super) async fn speak_answers(assistant: &Assistant, room: &Room, language: &Live<Option<String>>) -> ! {
    let (mut answers, mut current, mut spoken) = (room.answer.subscribe(), String::new(), Vec::new());
    loop {
        let Some((destination, Some(letter))) = answers.borrow_and_update().clone() else {
            let _ = answers.changed().await;
            continue;
        };
        if std::mem::replace(&mut current, destination) != current {
            spoken.clear();
        }
        // It starts over if the model does.
        let wanted = speakable(&letter);
        spoken.truncate(wanted.iter().zip(&spoken).take_while(|(wanted, spoken)| wanted == spoken).count());
        let Some(sentence) = wanted.get(spoken.len()) else {
            room.show(|state| state.is_thinking &= letter.kind == Kind::Writing && letter.notes.is_empty());
            let _ = answers.changed().await;
            continue;
        };
        if room.play(|playback| playback.waiting()) >= AHEAD {
            sleep(BETWEEN_LOOKS).await;
            continue;
        }
        match assistant.mouth.say(sentence, &assistant.mouth.language(language.get().as_deref(), &letter.text)).await {
            Ok(samples) if room.answer.borrow().as_ref().is_some_and(|(awaited, _)| *awaited == current) => {
                room.play(|playback| playback.add(sentence.clone(), samples));
            }
            Ok(_) => {}
            Err(error) => room.show(|state| state.problem = Some(unspoken(&error))),
        }
        spoken.push(sentence.clone());
    }
}

/// Remarks are said only where they stand in place of an answer, or ask for patience.
pub(super) fn speakable(letter: &Letter) -> Vec<String> {
    let mut sentences = matins_voice::sentences(&letter.text);
    if letter.kind == Kind::Writing && letter.notes.is_empty() {
        sentences.pop();
    } else if letter.kind == Kind::Writing || sentences.is_empty() {
        sentences.extend(letter.notes.iter().flat_map(|note| matins_voice::sentences(note)));
    }
    sentences
}
