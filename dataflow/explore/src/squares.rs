//! Least squares with a lower bound and a prior, over equations that come one at a time and are sparse.

use std::collections::BTreeMap;

const SWEEPS: usize = 2000;

/// The normal equations.
pub struct Equations {
    products: Vec<BTreeMap<usize, f64>>,
    sums: Vec<f64>,
}

impl Equations {
    pub fn new(unknowns: usize) -> Self {
        Self { products: vec![BTreeMap::new(); unknowns], sums: vec![0.0; unknowns] }
    }

    /// Says that some unknowns, times their coefficients, should come to a value.
    pub fn add(&mut self, row: &[(usize, f64)], value: f64, weight: f64) {
        for &(unknown, coefficient) in row {
            self.sums[unknown] += weight * coefficient * value;
            for &(other, factor) in row {
                *self.products[unknown].entry(other).or_default() += weight * coefficient * factor;
            }
        }
    }

    /// By coordinate descent. `pull` gives the weight of an unknown's prior from that of its equations.
    pub fn solve(&self, prior: &[f64], pull: impl Fn(f64) -> f64, least: f64) -> Vec<f64> {
        let mut values = prior.to_vec();
        for _ in 0..SWEEPS {
            let mut is_settled = true;
            for (unknown, products) in self.products.iter().enumerate() {
                let Some(&own) = products.get(&unknown).filter(|&&own| own > 0.0) else { continue };
                let others: f64 = products.iter().filter(|it| *it.0 != unknown).map(|(&at, it)| it * values[at]).sum();
                let value = ((self.sums[unknown] - others + pull(own) * prior[unknown]) / (own + pull(own))).max(least);
                is_settled &= (value - values[unknown]).abs() <= value * 1e-6;
                values[unknown] = value;
            }
            if is_settled {
                break;
            }
        }
        values
    }
}
