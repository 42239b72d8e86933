//! One run's figures over another's, case by case and as geometric means.

use serde::Deserialize;

use super::plan::OneOrMore;
use super::table::{Row, round_to};

/// A `[[ratio]]`: the least `column` among the runs labelled `of`, over that of each run labelled `to`, where they have
/// the same value of `at`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RatioPlan {
    pub column: OneOrMore<String>,
    pub of: OneOrMore<String>,
    pub to: OneOrMore<String>,
    #[serde(default = "at_equal_bounds")]
    pub at: OneOrMore<String>,
    #[serde(default)]
    pub datasets: OneOrMore<String>,
}

fn at_equal_bounds() -> OneOrMore<String> {
    OneOrMore(vec!["bound".into()])
}

/// A curve's value at `x`: measured there, or on the power law through the measurements on both sides.
fn interpolate(curve: impl Iterator<Item = [f64; 2]> + Clone, x: f64) -> Option<f64> {
    // Of several at one place, the least counts.
    let nearest =
        |a: &[f64; 2], b: &[f64; 2]| (a[0] - x).abs().total_cmp(&(b[0] - x).abs()).then(a[1].total_cmp(&b[1]));
    let [x0, y0] = curve.clone().filter(|point| point[0] <= x).min_by(nearest)?;
    let [x1, y1] = curve.filter(|point| point[0] >= x).min_by(nearest)?;
    Some(if x0 == x1 { y0 } else { y0 * (y1 / y0).powf((x / x0).ln() / (x1 / x0).ln()) }).filter(|y| y.is_normal())
}

impl RatioPlan {
    /// `heading`, filled in for each run labelled `to` that all the others can be compared with.
    fn cases(&self, rows: &[Row], heading: &Row) -> Vec<Row> {
        let [column, to, at] = ["column", "to", "at"].map(|key| heading.text(key));
        let point = |row: &Row| Some([row.number(&at)?, row.number(&column)?]);
        let case = |row: &Row| {
            let [x, own] = point(row).filter(|point| point[1] > 0.0)?;
            let rival = |label: &String| {
                let is_rival = |other: &&Row| {
                    let same = |key: &str| other.text(key) == row.text(key);
                    // A peer has no choice of threads.
                    let threads_agree =
                        same("threads") || [row, *other].iter().any(|run| run.number("threads").is_none());
                    other.text("label") == *label && same("dataset") && same("side") && threads_agree
                };
                let curve: Vec<_> = rows.iter().filter(is_rival).filter_map(point).collect();
                Some((interpolate(curve.into_iter(), x)?, label.clone()))
            };
            let rivals = self.of.0.iter().map(rival).collect::<Option<Vec<_>>>()?;
            let (least, label) = rivals.into_iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
            let mut case = heading.clone();
            case.set("dataset", row.text("dataset")).set("bound", row.number("bound")).set("rival", label);
            case.set("rival_value", least).set("value", own).set("ratio", least / own);
            Some(case)
        };
        let is_case = |row: &&Row| row.text("label") == to && self.datasets.admits(&row.text("dataset"));
        rows.iter().filter(is_case).filter_map(case).collect()
    }
}

/// A row for each ratio that has a case, and a row for each case. `note` hears of those that have none.
pub(super) fn compute(plans: &[RatioPlan], rows: &[Row], mut note: impl FnMut(String)) -> (Vec<Row>, Vec<Row>) {
    let (mut means, mut all) = (Vec::new(), Vec::new());
    for plan in plans {
        let pairs = plan.column.0.iter().flat_map(|column| plan.at.0.iter().map(move |at| (column, at)));
        for ((column, at), to) in pairs.flat_map(|pair| plan.to.0.iter().map(move |to| (pair, to))) {
            let mut mean = Row::default();
            mean.set("column", column).set("of", plan.of.0.join(" or ")).set("to", to).set("at", at);
            let cases = plan.cases(rows, &mean);
            if cases.is_empty() {
                note(format!("{column} of {} / {to} is left out: no runs compare at equal {at}", mean.text("of")));
                continue;
            }
            let ratios = cases.iter().filter_map(|case| case.number("ratio"));
            mean.set("ratio", round_to(4, (ratios.clone().map(f64::ln).sum::<f64>() / cases.len() as f64).exp()));
            mean.set("least", round_to(4, ratios.clone().fold(f64::MAX, f64::min)));
            mean.set("greatest", round_to(4, ratios.clone().fold(0.0, f64::max)));
            mean.set("cases", cases.len()).set("losses", ratios.filter(|&ratio| ratio < 1.0).count());
            means.push(mean);
            all.extend(cases);
        }
    }
    (means, all)
}

pub(super) fn in_words(mean: &Row) -> String {
    let [column, of, to, at, cases, losses] = ["column", "of", "to", "at", "cases", "losses"].map(|key| mean.text(key));
    let ratio = round_to(3, mean.number("ratio").unwrap_or(f64::NAN));
    format!("{ratio} = {column} of {of} / {to}, at equal {at}; under 1 in {losses} of {cases} cases")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_rival_is_read_off_its_power_law_and_never_past_its_ends() {
        let row = |(label, rmse, bytes): (&str, f64, f64)| {
            Row::default().set("dataset", "d").set("label", label).set("rmse", rmse).set("bytes", bytes).clone()
        };
        // a: 400 / rmse²; b: 100 throughout.
        let rivals = [("a", 1.0, 400.0), ("a", 10.0, 4.0), ("b", 1.0, 100.0), ("b", 10.0, 100.0)];
        let own = [("us", 1.0, 12.5), ("us", 4.0, 50.0), ("us", 11.0, 1.0)];
        let plan = toml::from_str("column = 'bytes' \n of = ['a', 'b'] \n to = 'us' \n at = 'rmse'").unwrap();
        let (means, cases) = compute(&[plan], &rivals.into_iter().chain(own).map(row).collect::<Vec<_>>(), drop);
        assert_eq!(
            cases.iter().map(|case| case.text("rival") + &case.text("ratio")).collect::<Vec<_>>(),
            ["b8", "a0.5"]
        );
        assert_eq!(["ratio", "cases", "losses"].map(|key| means[0].text(key)), ["2", "2", "1"]);
    }

    #[test]
    fn only_runs_on_the_same_square_are_compared_and_a_ratio_with_none_is_noted() {
        let row = |(label, side, bytes): (&str, f64, f64)| {
            Row::default().set("label", label).set("side", side).set("bound", 5.0).set("bytes", bytes).clone()
        };
        let rows = [("a", 64.0, 10.0), ("a", 256.0, 90.0), ("b", 64.0, 5.0), ("b", 256.0, 45.0), ("c", 9.0, 1.0)];
        let (plan, mut notes) = (toml::from_str("column = 'bytes' \n of = 'a' \n to = ['b', 'c']").unwrap(), vec![]);
        let (means, _) = compute(&[plan], &rows.map(row), |note| notes.push(note));
        assert_eq!((means.len(), means[0].text("ratio"), notes.len()), (1, "2".into(), 1));
    }
}
