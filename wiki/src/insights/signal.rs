//! Which changes stand out from noise.
//!
//! Talk comes in bursts, so a difference between two periods is judged against how much the days within each differ.
//! The bar rises with the number of things that are looked at.

pub const RECENT_DAYS: usize = 7;
pub const DAYS: usize = 35;
const PERIODS: [std::ops::Range<usize>; 2] = [0..RECENT_DAYS, RECENT_DAYS..DAYS];
/// The chance that one look at a person with no change finds one.
const FALSE_ALARM: f64 = 0.05;
const LEAST_RATIO: f64 = 1.8;
const LEAST_MESSAGES: f64 = 5.0;
const LEAST_DAYS: usize = 3;

/// Messages on each day, the latest first.
pub type Series = [u32; DAYS];

/// Messages a week, lately and before.
pub fn rates(series: &Series) -> (f64, f64) {
    (sum(&series[..RECENT_DAYS]), sum(&series[RECENT_DAYS..]) * RECENT_DAYS as f64 / (DAYS - RECENT_DAYS) as f64)
}

fn sum(days: &[u32]) -> f64 {
    days.iter().map(|count| f64::from(*count)).sum()
}

pub fn is_worth_testing(series: &Series) -> bool {
    sum(series) >= LEAST_MESSAGES && days_in(series) >= LEAST_DAYS
}

/// The square of the normal deviate that one of so many `tests` passes by chance.
fn bar(tests: usize) -> f64 {
    let odds = 2.0 * (tests.max(10) as f64 / FALSE_ALARM).ln();
    odds - (odds * std::f64::consts::FRAC_PI_2).ln()
}

/// How many times more its days differ than they would if each message came by itself. At least one.
pub fn scatter(series: &Series, all: &Series) -> f64 {
    let (mut scatter, mut freedom) = (0.0, 0.0);
    for days in PERIODS {
        let share = sum(&series[days.clone()]) / sum(&all[days.clone()]);
        let residual = |day: usize| {
            (f64::from(series[day]) - share * f64::from(all[day])).powi(2)
                / (share * (1.0 - share) * f64::from(all[day]))
        };
        if share > 0.0 && share < 1.0 {
            scatter += days.clone().filter(|day| all[*day] > 0).map(residual).sum::<f64>();
            freedom += days_in(&all[days]) as f64 - 1.0;
        }
    }
    (scatter / freedom).max(1.0)
}

fn days_in(days: &[u32]) -> usize {
    days.iter().filter(|count| **count > 0).count()
}

/// Above zero for a rise in its share of `all`, below for a fall, and larger the surer it is.
///
/// A few weeks can look steady by luck, so no series counts as steadier than the `usual_scatter`.
pub fn shift(series: &Series, all: &Series, usual_scatter: f64, tests: usize) -> Option<f64> {
    let [(now, of_now), (then, of_then)] = PERIODS.map(|days| (sum(&series[days.clone()]), sum(&all[days])));
    let (shares, overall) = ([now / of_now, then / of_then], (now + then) / (of_now + of_then));

    let is_rise = shares[0] > shares[1];
    let is_lasting = days_in(&series[PERIODS[usize::from(!is_rise)].clone()]) >= LEAST_DAYS
        && days_in(&all[..RECENT_DAYS]) >= LEAST_DAYS;
    if days_in(&all[RECENT_DAYS..]) < RECENT_DAYS
        || !is_lasting
        || shares[0].max(shares[1]) < LEAST_RATIO * shares[0].min(shares[1])
    {
        return None;
    }
    let term = |seen: f64, expected: f64| if seen > 0.0 { 2.0 * seen * (seen / expected).ln() } else { 0.0 };
    let deviance = |seen: f64, of: f64| term(seen, of * overall) + term(of - seen, of * (1.0 - overall));
    let evidence = (deviance(now, of_now) + deviance(then, of_then)) / scatter(series, all).max(usual_scatter);
    (evidence > bar(tests)).then_some(if is_rise { evidence } else { -evidence })
}

/// How far each day is from what its number of messages would suggest, as ranks scaled to length one.
pub fn profile(series: &Series, all: &Series) -> Vec<f64> {
    let share = sum(series) / sum(all);
    let days = series.iter().zip(all).filter(|(_, all)| **all > 0);
    let residuals: Vec<_> = days.map(|(seen, all)| f64::from(*seen) / f64::from(*all) - share).collect();
    let rank = |own: &f64| residuals.iter().map(|other| f64::from(own.total_cmp(other) as i8)).sum::<f64>();
    let ranks: Vec<_> = residuals.iter().map(rank).collect();
    let length = ranks.iter().map(|rank| rank * rank).sum::<f64>().sqrt().max(1.0);
    ranks.into_iter().map(|rank| rank / length).collect()
}

/// Their rank correlation, if it is more than chance would give one of so many pairs.
pub fn together(a: &[f64], b: &[f64], pairs: usize) -> Option<f64> {
    let correlation: f64 = a.iter().zip(b).map(|(a, b)| a * b).sum();
    let deviate = correlation.min(0.999).atanh() * ((a.len() as f64 - 3.0) / 1.06).sqrt();
    (correlation > 0.0 && deviate * deviate > bar(20 * pairs)).then_some(correlation)
}
