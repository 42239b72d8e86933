//! The plane through a vertex's known neighbours, by weighted least squares in integers.

use super::coder::quarter_log;

/// Predictions have this many bits below the height step.
pub(super) const FRACTION: u32 = 6;

#[derive(Clone, Copy)]
pub(super) struct Neighbour {
    pub vertex: u32,
    pub offset: [i64; 2],
    pub height: i64,
    pub error: i32,
}

#[derive(Default)]
pub(super) struct Guess {
    pub height: i64,
    pub corrections: [i64; 3],
    pub error: i64,
    pub spread: i64,
    pub misfit: i64,
    pub distance: i32,
}

pub(super) fn fit(near: &[Neighbour], direct: usize) -> Guess {
    if near.is_empty() {
        return Guess::default();
    }
    let d2 = |n: &Neighbour| (n.offset[0].pow(2) + n.offset[1].pow(2)) as f64;
    let first = &near[..if direct > 0 { direct } else { near.len() }];
    let mean = first.iter().map(d2).sum::<f64>() / first.len() as f64;
    let solve = |power: f64, second: f64, ridge: f64| {
        let w = |k: usize| (d2(&near[k]) / mean + 0.1).powf(-power) * if k < direct { 1.0 } else { second };
        let mut m = nalgebra::Matrix3::<f64>::zeros();
        let mut b = nalgebra::Vector3::<f64>::zeros();
        let v = |n: &Neighbour| nalgebra::Vector3::new(1.0, n.offset[0] as f64, n.offset[1] as f64);
        for (k, n) in near.iter().enumerate() {
            m += v(n) * v(n).transpose() * w(k);
            b += v(n) * w(k) * n.height as f64;
        }
        m.m22 += ridge * mean * m.m11;
        m.m33 += ridge * mean * m.m11;
        let s = m.try_inverse().unwrap() * b;
        let avg =
            |f: &dyn Fn(&Neighbour) -> f64| near.iter().enumerate().map(|(k, n)| w(k) * f(n)).sum::<f64>() / m.m11;
        (
            s.x,
            b.x / m.m11,
            avg(&|n| n.error as f64),
            avg(&|n| n.error.abs() as f64),
            avg(&|n| (n.height as f64 - b.x / m.m11).abs()),
            avg(&|n| (n.height as f64 - s.dot(&v(n))).abs()),
        )
    };
    let a = solve(2.0, 0.5, 0.02);
    let b = 0.0;
    Guess {
        height: a.0 as i64,
        corrections: [(a.1 - a.0) as i64, (a.2) as i64, b as i64],
        error: a.3 as i64,
        spread: (a.4) as i64,
        misfit: (a.5) as i64,
        distance: quarter_log(mean as u64),
    }
}
