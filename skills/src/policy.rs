//! Whether a call runs, is reported, is asked about or is refused.

use matins_store::Standing;

use crate::{Realm, Risk};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Situation {
    pub role: Option<Standing>,
    pub risk: Risk,
    pub realm: Realm,
    /// The model has read outside text, and nobody vouches for the call.
    pub is_tainted: bool,
    /// Only the caller reads the reply.
    pub is_private: bool,
    pub is_granted: bool,
    pub is_locked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Run,
    Report,
    /// The caller.
    Ask,
    /// Once the caller has agreed that the owner may see it.
    AskOwner,
    Refuse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    OnlyReads,
    Reversible,
    Granted,
    Outward,
    OutsideText,
    OwnersMachine,
    OthersRead,
    Misheard,
    Forbidden,
    Role,
    Lockdown,
}

pub(crate) fn outlasts_lockdown(risk: Risk, realm: Realm) -> bool {
    risk == Risk::Read && matches!(realm, Realm::Memory | Realm::Workspace)
}

pub(crate) fn judge(situation: Situation) -> (Verdict, Reason) {
    let Situation { role, risk, realm, is_tainted, is_private, is_granted, is_locked } = situation;
    let verdict = match (risk, realm) {
        _ if is_locked && !outlasts_lockdown(risk, realm) => (Verdict::Refuse, Reason::Lockdown),
        (Risk::Forbidden, _) => (Verdict::Refuse, Reason::Forbidden),
        _ if is_granted => (Verdict::Report, Reason::Granted),
        (_, Realm::Machine | Realm::Sandbox) if role != Some(Standing::Owner) => {
            (Verdict::AskOwner, Reason::OwnersMachine)
        }
        (Risk::Outward, _) if is_tainted => (Verdict::Ask, Reason::OutsideText),
        (Risk::Outward, _) => (Verdict::Ask, Reason::Outward),
        (Risk::Change, _) if is_tainted => (Verdict::Ask, Reason::OutsideText),
        (_, Realm::Machine | Realm::Account) if !is_private => (Verdict::Ask, Reason::OthersRead),
        (Risk::Change, _) => (Verdict::Report, Reason::Reversible),
        (Risk::Read, _) => (Verdict::Run, Reason::OnlyReads),
    };
    let suits_a_guest =
        realm == Realm::Memory && matches!(verdict.1, Reason::OnlyReads | Reason::Reversible | Reason::Lockdown);
    match role {
        Some(Standing::Owner | Standing::Family) => verdict,
        Some(Standing::Guest) if suits_a_guest => verdict,
        _ => (Verdict::Refuse, Reason::Role),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn situations() -> Vec<Situation> {
        let mut all = Vec::new();
        for role in [Some(Standing::Owner), Some(Standing::Family), Some(Standing::Guest), None] {
            for risk in [Risk::Read, Risk::Change, Risk::Outward, Risk::Forbidden] {
                for realm in
                    [Realm::Memory, Realm::Workspace, Realm::Sandbox, Realm::Web, Realm::Account, Realm::Machine]
                {
                    all.extend((0..16).map(|bits| {
                        let [is_tainted, is_private, is_granted, is_locked] = [1, 2, 4, 8].map(|bit| bits & bit != 0);
                        Situation { role, risk, realm, is_tainted, is_private, is_granted, is_locked }
                    }));
                }
            }
        }
        all
    }

    #[test]
    fn nothing_runs_unasked_that_could_do_harm() {
        for it in situations().into_iter().filter(|it| matches!(judge(*it).0, Verdict::Run | Verdict::Report)) {
            assert!(it.role.is_some() && it.risk != Risk::Forbidden, "{it:?}");
            assert!(it.risk == Risk::Read || !it.is_locked, "{it:?}");
            assert!(it.role != Some(Standing::Guest) || it.realm == Realm::Memory, "{it:?}");
            assert!(it.is_granted || it.risk == Risk::Read || it.risk == Risk::Change && !it.is_tainted, "{it:?}");
            assert!(
                it.is_granted || it.realm != Realm::Machine || it.role == Some(Standing::Owner) && it.is_private,
                "{it:?}"
            );
        }
    }

    #[test]
    fn the_owner_is_not_asked_about_reading_or_a_reversible_change_in_a_clean_turn() {
        let is_ordinary = |it: &Situation| it.role == Some(Standing::Owner) && it.is_private && !it.is_locked;
        for it in situations().into_iter().filter(is_ordinary) {
            let is_safe = it.risk == Risk::Read || it.risk == Risk::Change && !it.is_tainted;
            assert!(!is_safe || matches!(judge(it).0, Verdict::Run | Verdict::Report), "{it:?}");
        }
    }
}
