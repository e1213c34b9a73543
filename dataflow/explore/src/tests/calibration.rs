//! Weights from runs.

use std::iter;

use super::*;
use crate::{Calibration, runner};

#[test]
fn runs_reveal_a_machine_that_is_unlike_the_defaults() {
    let mut random = Rng::with_seed(5);
    let trace = Script::random(10, 20_000, &mut random).trace();
    let times = iter::repeat_with(|| 20.0 + 300.0 * random.f64()).take(10).collect_vec();
    let mut truth = super::weights(&trace.model, &times);
    truth.links.fill([2.0, 0.2]);
    for (term, price) in [(Term::Crowded, 0.4), (Term::Transfer, 500.0), (Term::Wake, 2e3), (Term::Start, 3e6)] {
        truth.platform.0[term as usize] = price;
    }
    let mut machine = Simulated { truth: Estimator::new(&trace, truth), runs: 0 };
    let given = &on_cores(&trace.model, &[0]);
    let calibration = Calibration { trace: &trace, given, cores: 3, tries_gpu: false, seed: 1, stop: NEVER };
    let estimator = Estimator::new(&trace, calibration.run(&mut machine).unwrap());
    for cores in (1..=4).cycle().take(20) {
        let mapping = given.placed(&trace.model, |_| Place::Core(random.usize(..cores)));
        assert_near(estimator.predict(&mapping, NEVER).unwrap(), machine.truth.predict(&mapping, NEVER).unwrap(), 0.05);
    }
}

#[test]
fn runs_go_on_through_a_slow_spell_and_no_longer() {
    struct Disturbed(Rng, usize, usize);
    impl Runner for Disturbed {
        fn run(&mut self, _: &Subject) -> Result<Run> {
            self.2 += 1;
            Ok(Run { time: if self.2 <= self.1 { 130.0 + 100.0 * self.0.f64() } else { 100.0 }, ..Run::default() })
        }
    }
    let subjects = vec![Subject { mapping: on_cores(&Model::default(), &[0]), kind: Kind::Plain }; 10];
    for (spell, runs) in [(0, 50), (120, 160)] {
        let mut machine = Disturbed(Rng::with_seed(6), spell, 0);
        let found = runner::fastest(&mut machine, &subjects, 5..=25, &|| false).unwrap();
        assert!(found.into_iter().all(|run| run.unwrap().time == 100.0));
        assert_eq!(machine.2, runs);
    }
}
