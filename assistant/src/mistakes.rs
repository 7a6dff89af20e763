//! Logging corrections, thumbs-down and failed checks, and announcing what comes of them.

use anyhow::Result;
use matins_agent::Flaw;
use matins_config::{Severity, say};
use matins_ops::Alert;
use matins_outbox::Letter;
use matins_store::{Audience, Message, MessageId, Person, Provenance};
use matins_wiki::{Lesson, Mistake};

use crate::{Action, Assistant, Caller, Report};

fn announcement(lesson: &Lesson) -> (String, Vec<Action>) {
    match lesson {
        Lesson::Learned(rule) => {
            (say!("lesson-learned", id = rule.id, rule = rule.text), crate::entries::actions(rule).collect())
        }
        Lesson::Retired(rule) => (say!("lesson-retired", rule = rule.text), Vec::new()),
    }
}

fn rule_against(flaw: &Flaw) -> String {
    match flaw {
        Flaw::OffTopic => say!("lesson-off-topic"),
        Flaw::Shallow => say!("lesson-shallow"),
        Flaw::Cold => say!("lesson-cold"),
        Flaw::OverAsserted(_) => say!("lesson-certain"),
        Flaw::Unproven(_) => say!("lesson-unproven"),
        Flaw::UnknownNumber(_) | Flaw::UnknownLink(_) | Flaw::Unsupported { .. } => say!("lesson-citation"),
        Flaw::BadJson(_) => say!("lesson-json"),
    }
}

impl Assistant {
    /// What a turn's questions and its first draft show is logged, and a rule that comes of it is added to the letter.
    pub(crate) async fn learn_from_turn(
        &self,
        person: &Person,
        asked: &[MessageId],
        flaws: &[Flaw],
        letter: &mut Letter,
    ) -> Result<()> {
        let asked = self.store.messages(asked).await?;
        let corrections = asked.iter().filter_map(|message| {
            Some((message, Mistake::Correction(matins_wiki::correction_in(&message.content.text)?)))
        });
        let failure = asked.last().zip(flaws.first().map(|flaw| Mistake::Failure(rule_against(flaw))));
        for (message, mistake) in corrections.chain(failure).collect::<Vec<_>>() {
            let Some(lesson) = self.wiki.note_mistake(person, message, mistake).await? else { continue };
            let (Lesson::Learned(rule) | Lesson::Retired(rule)) = &lesson;
            if rule.provenance.audience.admits(&message.provenance.audience) {
                let (sentence, actions) = announcement(&lesson);
                letter.notes.push(sentence);
                letter.buttons.extend(actions.iter().map(Action::button));
            } else {
                self.announce(&lesson).await?;
            }
        }
        Ok(())
    }

    /// In private.
    pub(crate) async fn announce(&self, lesson: &Lesson) -> Result<()> {
        let (Lesson::Learned(rule) | Lesson::Retired(rule)) = lesson;
        let (sentence, actions) = announcement(lesson);
        let letter = Report { actions, ..Report::saying(sentence) }.letter();
        let alert = Alert::new(rule.person, Severity::Info, &say!("author-matins"), say!("lesson-headline"), letter);
        let key = format!("lesson {} {}", rule.id, matches!(lesson, Lesson::Learned(_)));
        self.ops
            .alert(key, &alert, Provenance { audience: Audience::person(rule.person), ..rule.provenance.clone() }, None)
            .await
            .map(drop)
    }

    /// It counts only from the one whom the reply was for.
    pub async fn disliked(&self, caller: Caller, reply: &str) -> Result<()> {
        let (Ok(person), Some(letter)) = (self.person(caller), self.store.letter_sent_as(reply).await?) else {
            return Ok(());
        };
        let asked: Option<Message> =
            self.asked_in(letter.envelope.subject).await?.pop().filter(|it| it.person == Some(person.id));
        let Some(asked) = asked else { return Ok(()) };
        match self.wiki.note_mistake(&person, &asked, Mistake::ThumbsDown).await? {
            Some(lesson) => self.announce(&lesson).await,
            None => Ok(()),
        }
    }
}
