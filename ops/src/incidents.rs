//! However often something fails, it is one incident: one alert, and one notice when it is over.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use matins_config::{Severity, say, span_text};
use matins_outbox::Letter;
use matins_store::{Audience, Incident, Millis, PersonId, Provenance};

use crate::{Alert, Ops, Sheet, Subject};

/// A failure this soon after the end is the same incident.
const RELAPSE: Duration = Duration::from_secs(30 * 60);
/// For which something that has relapsed must stay well.
const STEADY: Duration = Duration::from_secs(10 * 60);

/// Of one that is open.
pub(crate) fn incident_line(incident: &Incident) -> String {
    say!("incident-open", headline = incident.headline, length = span_text(Millis::now().since(incident.opened_at)))
}

impl Ops {
    /// Its incident, unless it has been seen well since.
    pub(crate) async fn failing(&self, subject: &str) -> Result<Option<Incident>> {
        Ok(self.store.latest_incident(subject).await?.filter(|it| it.well_since.is_none()))
    }

    /// Sends the alert if this is news. True if the subject was well until now.
    pub async fn raise(&self, subject: &str, mut alert: Alert) -> Result<bool> {
        let (_alone, now, is_critical) =
            (self.incidents.lock().await, Millis::now(), alert.severity == Severity::Critical);
        let recent = self
            .store
            .latest_incident(subject)
            .await?
            .filter(|it| it.closed_at.is_none_or(|end| now.since(end) < RELAPSE));
        let mut incident = recent.unwrap_or(Incident {
            subject: subject.to_owned(),
            person: alert.person,
            opened_at: now,
            ..Incident::default()
        });
        let (is_new, was_closed, was_well) =
            (incident.id == 0, incident.closed_at.take().is_some(), incident.well_since.take().is_some());
        let is_worse = is_critical && (!incident.critical || was_closed);
        if is_new || is_worse || was_closed {
            incident.headline.clone_from(&alert.headline);
            if was_closed {
                alert.letter.notes.push(say!("incident-flapping", length = span_text(STEADY)));
            }
            let key = format!("{subject} after {} since {}", incident.failures, incident.opened_at);
            self.alert(key, &alert, Provenance::household(Audience::person(alert.person)), None).await?;
            incident.critical = is_critical;
        }
        (incident.failures, incident.relapses) = (incident.failures + 1, incident.relapses + u32::from(was_well));
        self.store.save_incident(&incident).await?;
        Ok(is_new || was_well)
    }

    /// True if the subject was failing until now. Unless it ends `quietly`, its person hears of it.
    pub async fn resolve(&self, subject: &str, quietly: bool) -> Result<bool> {
        let _alone = self.incidents.lock().await;
        let Some(incident) = self.failing(subject).await? else {
            return Ok(false);
        };
        let incident = Incident { well_since: Some(Millis::now()), ..incident };
        match incident.relapses {
            0 if quietly => self.store.save_incident(&Incident { closed_at: incident.well_since, ..incident }).await?,
            0 => self.close(incident).await?,
            _ => self.store.save_incident(&incident).await?,
        }
        Ok(true)
    }

    pub(crate) async fn close_steady_incidents(&self) -> Result<()> {
        let _alone = self.incidents.lock().await;
        for incident in self.store.open_incidents().await? {
            if incident.well_since.is_some_and(|since| Millis::now().since(since) >= STEADY) {
                self.close(incident).await?;
            }
        }
        Ok(())
    }

    async fn close(&self, incident: Incident) -> Result<()> {
        let Incident { subject, person, opened_at, failures, .. } = &incident;
        let name = subject.split_once(' ').map_or(subject.as_str(), |(_, name)| name);
        let length = span_text(incident.well_since.unwrap_or_default().since(*opened_at));
        let mut sheet = Sheet::saying(say!("incident-over", length = length, count = failures));
        if let Some(repair) =
            self.store.repairs_since(Some(subject), *opened_at).await?.pop().filter(|repair| repair.worked)
        {
            sheet.say(say!("incident-repaired"));
            sheet.show(&self.redacted(&repair.remedy));
        }
        let headline = say!("incident-recovered", name = name);
        let alert = Alert::new(*person, Severity::Info, name, headline, sheet.letter());
        let alert =
            Alert { recovers: Some(if incident.critical { Severity::Critical } else { Severity::Warning }), ..alert };
        self.alert(
            format!("{subject} over after {failures} since {opened_at}"),
            &alert,
            Provenance::household(Audience::person(*person)),
            None,
        )
        .await?;
        self.store.save_incident(&Incident { closed_at: Some(Millis::now()), ..incident }).await
    }

    /// Keeps one incident open for each file that cannot be used. Their subjects begin with `kind`.
    pub(crate) async fn report_files(&self, kind: &str, problems: &BTreeMap<String, String>) -> Result<()> {
        let subjects: Vec<_> = self
            .store
            .open_incidents()
            .await?
            .into_iter()
            .filter(|it| it.well_since.is_none())
            .map(|it| it.subject)
            .collect();
        for (name, problem) in problems.iter().filter(|(name, _)| !subjects.contains(&format!("{kind} {name}"))) {
            tracing::warn!("{problem}");
            let headline = say!("file-unusable", name = name);
            self.raise(
                &format!("{kind} {name}"),
                Alert::new(PersonId::OWNER, Severity::Warning, name, headline, Letter::plain(problem)),
            )
            .await?;
        }
        for subject in subjects {
            if subject.strip_prefix(&format!("{kind} ")).is_some_and(|name| !problems.contains_key(name)) {
                self.resolve(&subject, true).await?;
            }
        }
        Ok(())
    }

    /// For something that no longer exists.
    pub(crate) async fn abandon_incident(&self, subject: &Subject) -> Result<()> {
        let (_alone, now) = (self.incidents.lock().await, Some(Millis::now()));
        match self.store.latest_incident(&subject.to_string()).await?.filter(|it| it.closed_at.is_none()) {
            Some(incident) => self.store.save_incident(&Incident { well_since: now, closed_at: now, ..incident }).await,
            None => Ok(()),
        }
    }
}
