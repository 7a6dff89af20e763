//! Caps on spending. The most that a call can cost is set aside before it is made, so calls side by side cannot pass
//! one.

mod caps;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use caps::Raises;
pub use caps::{Cap, dollars};
use jiff::Timestamp;
use jiff::civil::Date;
use matins_config::{Config, Live, RunKind, say};
use matins_host::Shares;
use matins_store::{PersonId, RunId, Spender, Spending, Store, Unit};
use serde::Deserialize;
use tokio::sync::{Mutex, watch};

use crate::price::Rate;
use crate::provider::Offer;

const RAISES_MARK: &str = "caps-raised";
/// In tokens: what a call may write unless a cap is near, and the least with which one is worth making.
pub const FULL_OUTPUT: u64 = 32_000;
const LEAST_OUTPUT: u64 = 1024;
/// The usual caps hold few full allowances. So beside a crowd of calls, and unless there is room for plenty more, a
/// call first tries to make do with a modest one.
const MODEST_OUTPUT: u64 = 4096;
const CROWD: usize = 8;
const PLENTY: f64 = 64.0;

pub struct Budget {
    store: Store,
    config: Live<Config>,
    /// Of the calls that count against the same caps, only the first waits for room, so none gets ahead by number.
    lines: Shares<(PersonId, RunKind, Unit, Option<RunId>)>,
    counting: Mutex<()>,
    held: watch::Sender<Vec<Spending>>,
    reached: watch::Sender<BTreeMap<String, Reached>>,
}

/// A cap that has turned a call away.
#[derive(Clone, Debug)]
pub struct Reached {
    pub cap: Cap,
    pub sentence: String,
    /// Differs from day to day, and after each raise.
    pub occasion: String,
}

/// It is given back when this is dropped, which must be after the call's real cost is recorded.
pub struct Reservation {
    budget: Arc<Budget>,
    pub spending: Spending,
    /// In tokens, if the call may write less than usual.
    pub most_output: Option<u64>,
    /// A reply that this cuts off is worth asking for again.
    pub is_modest: bool,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.budget
            .held
            .send_modify(|held| drop(held.iter().position(|it| *it == self.spending).map(|at| held.swap_remove(at))));
    }
}

impl Budget {
    pub(crate) fn new(store: Store, config: Live<Config>) -> Arc<Self> {
        Arc::new(Self {
            store,
            config,
            lines: Shares::new(1),
            counting: Mutex::default(),
            held: Default::default(),
            reached: Default::default(),
        })
    }

    /// `input` is what the call costs before it writes anything. It waits while other calls hold the room that it
    /// needs.
    pub(crate) async fn reserve(
        self: &Arc<Self>,
        spender: &Spender,
        rate: Rate,
        input: f64,
        offer: Offer<'_>,
    ) -> Result<Result<Reservation, String>> {
        let kind = match spender.kind.as_deref() {
            None => RunKind::Indexing,
            Some(kind) => RunKind::deserialize(serde_json::json!(kind)).unwrap_or(RunKind::Chat),
        };
        let wanted = offer.request.most_output;
        let full = wanted.unwrap_or(FULL_OUTPUT);
        let cost = |output: u64| input + rate.output * output as f64;
        let hold = |day: Date, most_output: Option<u64>, is_modest| {
            let (day, amount) = (day.to_string(), cost(most_output.unwrap_or(FULL_OUTPUT)));
            let spending =
                Spending { day, unit: rate.unit, person: spender.id, kind: kind.name(), amount, run: spender.run };
            self.held.send_if_modified(|held| {
                held.push(spending.clone());
                false
            });
            Ok(Ok(Reservation { budget: self.clone(), spending, most_output, is_modest }))
        };
        if cost(full) == 0.0 {
            return hold(self.today(), wanted, false);
        }
        let _first = self.lines.take((spender.id, kind, rate.unit, spender.allowance.map(|_| spender.run))).await;
        loop {
            let (counting, mut released, today) = (self.counting.lock().await, self.held.subscribe(), self.today());
            // What is held is read first, so that a call which ends meanwhile counts twice rather than not at all.
            let mut held = released.borrow_and_update().clone();
            held.retain(|it| it.unit == rate.unit && it.amount > 0.0);
            let (spent, raises) =
                tokio::try_join!(self.store.spending_since(today.first_of_month()), self.raises(today))?;
            let caps = caps::caps(&self.config.get().settings.budget, spender, kind, rate.unit);
            let tightest = |spending: &[Spending]| {
                let rooms = caps.iter().map(|cap| (cap, cap.room(spending, &raises)));
                rooms.min_by(|(_, a), (_, b)| a.0.total_cmp(&b.0)).expect("there is an overall cap")
            };
            let ((cap, (room, is_monthly)), (_, (free, _))) =
                (tightest(&spent), tightest(&[&spent[..], &held].concat()));
            if room < cost(LEAST_OUTPUT) {
                return Ok(Err(self.note_reached(cap, is_monthly, &raises)));
            }
            let own = self.own_room(spender, rate.unit).await?;
            let own_held: f64 = held.iter().filter(|it| it.run == spender.run).map(|it| it.amount).sum();
            let (room, free) = (room.min(own), free.min(own - own_held));
            let is_crowded =
                held.len() >= CROWD && free < PLENTY * cost(full) && full > MODEST_OUTPUT && !offer.needs_room;
            // Whoever has calls in the crowd leaves room for someone who has none.
            let spare = if held.iter().any(|it| it.person == spender.id) { cost(full) } else { 0.0 };
            if room < cost(LEAST_OUTPUT) {
                return Ok(Err(say!("cap-run-reached", amount = dollars(spender.allowance.unwrap_or_default()))));
            } else if is_crowded && free >= cost(MODEST_OUTPUT) + spare {
                return hold(today, Some(MODEST_OUTPUT), true);
            } else if !is_crowded && free >= cost(full) {
                return hold(today, wanted, false);
            } else if free >= room {
                return hold(today, Some(full.min(((room - input) / rate.output) as u64)), false);
            }
            drop(counting);
            released.changed().await?;
        }
    }

    /// What is left of the run's own budget.
    async fn own_room(&self, spender: &Spender, unit: Unit) -> Result<f64> {
        let Some(allowance) = spender.allowance else { return Ok(f64::INFINITY) };
        Ok(caps::worth(allowance, unit) - self.store.spent_by(spender.run, unit).await?)
    }

    fn note_reached(&self, cap: &Cap, is_monthly: bool, raises: &Raises) -> String {
        let sentence = match is_monthly {
            true => say!("cap-month-reached", cap = cap.name, amount = cap.format(cap.monthly)),
            false => say!("cap-day-reached", cap = cap.name, amount = cap.format(cap.daily)),
        };
        let occasion = format!("{} on {} after {:?}", cap.key(), raises.day, raises.times.get(&cap.key()));
        let reached = Reached { cap: cap.clone(), sentence: sentence.clone(), occasion };
        self.reached.send_modify(|all| drop(all.insert(cap.key(), reached)));
        sentence
    }

    /// The caps that have turned a call away since this was last asked.
    pub fn take_reached(&self) -> Vec<Reached> {
        self.reached.send_replace(BTreeMap::new()).into_values().collect()
    }

    /// By one step, until midnight. Repeating it for the same occasion does nothing.
    pub async fn raise(&self, cap: &Cap, occasion: &str) -> Result<()> {
        let _counting = self.counting.lock().await;
        let mut raises = self.raises(self.today()).await?;
        if raises.times.insert(occasion.to_owned(), 1).is_none() {
            *raises.times.entry(cap.key()).or_default() += 1;
        }
        self.store.set_mark(RAISES_MARK, &raises).await
    }

    /// For each overall cap that is in use: what has been spent today and this month.
    pub async fn standing_lines(&self) -> Result<Vec<String>> {
        let (today, config) = (self.today(), self.config.get());
        let spent = self.store.spending_since(today.first_of_month()).await?;
        let line = |unit| {
            let cap = caps::overall(&config.settings.budget, unit);
            let (day, used) = cap.used(&spent, &today.to_string());
            let [today, daily, month, monthly] = [day, cap.daily, used, cap.monthly].map(|amount| cap.format(amount));
            (used > 0.0).then(|| say!("usage-standing", today = today, daily = daily, month = month, monthly = monthly))
        };
        Ok([Unit::Dollars, Unit::Tokens].into_iter().filter_map(line).collect())
    }

    pub fn today(&self) -> Date {
        self.config.get().settings.timezone.to_datetime(Timestamp::now()).date()
    }

    async fn raises(&self, today: Date) -> Result<Raises> {
        let stored = self.store.mark::<Raises>(RAISES_MARK).await?.filter(|raises| raises.day == today.to_string());
        Ok(stored.unwrap_or(Raises { day: today.to_string(), ..Raises::default() }))
    }
}
