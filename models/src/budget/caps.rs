//! Which caps a call counts against, and how much room each has left.

use std::collections::BTreeMap;

use matins_config::{BudgetSettings, Caps, RunKind, say};
use matins_store::{PersonId, Spender, Spending, Standing, Unit};
use serde::{Deserialize, Serialize};

const FAMILY_SHARE: f64 = 0.5;
const GUEST_SHARE: f64 = 0.1;
const BACKGROUND_SHARE: f64 = 0.5;
/// For one kind of background work.
const KIND_SHARE: f64 = 0.3;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    All,
    Background,
    Person(PersonId),
    Kind(RunKind),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cap {
    pub scope: Scope,
    pub unit: Unit,
    /// What it is called in a sentence.
    pub name: String,
    pub daily: f64,
    pub monthly: f64,
}

/// How often each cap has been raised on one day.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Raises {
    pub day: String,
    pub times: BTreeMap<String, u32>,
}

/// The daily and the monthly one.
fn usual(unit: Unit) -> (f64, f64) {
    match unit {
        Unit::Dollars => BudgetSettings::USUAL_DOLLARS,
        Unit::Tokens => (2e6, 2e7),
    }
}

/// Where no price is known, a dollar stands for as many tokens as it does in the usual caps.
pub(super) fn worth(dollars: f64, unit: Unit) -> f64 {
    dollars * usual(unit).0 / usual(Unit::Dollars).0
}

fn stated(caps: Option<&Caps>, unit: Unit, (daily, monthly): (f64, f64)) -> (f64, f64) {
    let caps = caps.copied().unwrap_or_default();
    let stated =
        if unit == Unit::Dollars { (caps.daily, caps.monthly) } else { (caps.daily_tokens, caps.monthly_tokens) };
    (stated.0.map_or(daily, |amount| amount.0), stated.1.map_or(monthly, |amount| amount.0))
}

pub(super) fn overall(settings: &BudgetSettings, unit: Unit) -> Cap {
    let (daily, monthly) = stated(Some(&settings.overall()), unit, usual(unit));
    Cap { scope: Scope::All, unit, name: say!("cap-all"), daily, monthly }
}

pub(super) fn caps(settings: &BudgetSettings, spender: &Spender, kind: RunKind, unit: Unit) -> Vec<Cap> {
    let all = overall(settings, unit);
    let share = |share: f64| (all.daily * share, all.monthly * share);
    let cap = |scope, name, (daily, monthly)| Cap { scope, unit, name, daily, monthly };
    let (role, of_role) = match spender.role {
        Some(Standing::Owner) => ("owner", f64::INFINITY),
        Some(Standing::Family) => ("family", FAMILY_SHARE),
        _ => ("guest", GUEST_SHARE),
    };
    let named = |name: &str| {
        settings.people.iter().find(|(key, _)| key.to_lowercase() == name.to_lowercase()).map(|(_, caps)| caps)
    };
    // People choose their own names, so a name must not be able to pass for a role or a number.
    let is_name = !["owner", "family", "guest"].contains(&spender.name.to_lowercase().as_str())
        && spender.name.parse::<i64>().is_err();
    let own = named(&spender.id.to_string()).or(named(&spender.name).filter(|_| is_name));
    let unbounded = |share_of: f64| if share_of.is_finite() { share(share_of) } else { (f64::MAX, f64::MAX) };
    let of_person = stated(own, unit, stated(named(role), unit, unbounded(of_role)));
    let is_background = kind != RunKind::Chat;
    let of_kind =
        stated(settings.kinds.get(&kind), unit, unbounded(if is_background { KIND_SHARE } else { f64::INFINITY }));
    let narrower = [
        Some(cap(Scope::Person(spender.id), say!("cap-person", name = spender.name), of_person)),
        Some(cap(Scope::Kind(kind), say!("cap-kind", kind = kind.name()), of_kind)),
        is_background.then(|| cap(Scope::Background, say!("cap-background"), share(BACKGROUND_SHARE))),
    ];
    [all.clone()].into_iter().chain(narrower.into_iter().flatten()).collect()
}

impl Cap {
    pub fn key(&self) -> String {
        format!("{:?} {:?}", self.scope, self.unit)
    }

    /// What one raise adds: another day's worth, and enough to be of use.
    pub fn step(&self) -> f64 {
        Some(self.daily).filter(|daily| *daily < f64::MAX).unwrap_or_default().max(usual(self.unit).0 / 5.0)
    }

    pub fn format(&self, amount: f64) -> String {
        match self.unit {
            Unit::Dollars => dollars(amount),
            Unit::Tokens => say!("amount-tokens", tokens = amount.round()),
        }
    }

    /// Today's, and the whole month's.
    pub(super) fn used(&self, spending: &[Spending], today: &str) -> (f64, f64) {
        let counts = |spending: &&Spending| {
            spending.unit == self.unit
                && match &self.scope {
                    Scope::All => true,
                    Scope::Background => spending.kind != RunKind::Chat.name(),
                    Scope::Person(id) => spending.person == *id,
                    Scope::Kind(kind) => spending.kind == kind.name(),
                }
        };
        let add =
            |(day, month), it: &Spending| (day + if it.day == today { it.amount } else { 0.0 }, month + it.amount);
        spending.iter().filter(counts).fold((0.0, 0.0), add)
    }

    /// What is left, and whether it is the month that leaves so little.
    pub(super) fn room(&self, spending: &[Spending], raises: &Raises) -> (f64, bool) {
        let (day, month) = self.used(spending, &raises.day);
        let raised = f64::from(raises.times.get(&self.key()).copied().unwrap_or_default()) * self.step();
        let left_this_morning = (self.monthly - (month - day)).max(0.0);
        (self.daily.min(left_this_morning) + raised - day, left_this_morning < self.daily)
    }
}

/// With more places where cents would show nothing.
pub fn dollars(amount: f64) -> String {
    if amount >= 0.1 || ((amount * 100.0).round() - amount * 100.0).abs() < 1e-6 {
        format!("${amount:.2}")
    } else {
        format!("${amount:.4}")
    }
}
