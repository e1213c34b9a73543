use std::time::Duration;

use raise_isl::ast::{Expression, Node};
use raise_isl::{Budget, Error, PwAff, Schedule, Set, Tuple, UnionPwAff};

fn statement() -> Tuple {
    Tuple { name: "S".into(), members: vec!["i".into()] }
}

#[test]
fn parameters_become_dimensions_and_back() {
    let (i, n) = (PwAff::parameter("i"), PwAff::parameter("n"));
    let condition = PwAff::constant(0).le_set(&i).intersect(&i.lt_set(&n));
    let domain = condition.unbind(&statement());
    assert!(domain.is_equal(&Set::parse("[n] -> { S[i] : 0 <= i < n }").unwrap()).unwrap());
    assert!(domain.bind(&statement()).is_equal(&condition).unwrap());
}

#[test]
fn a_failure_spreads_to_the_first_query() {
    let mismatch = Set::parse("{ A[i] }").unwrap().intersect(&Set::parse("{ B[i, j] }").unwrap());
    assert!(matches!(mismatch.coalesce().is_empty(), Err(Error::Failed(_))));
    assert!(Set::parse("{ A[i").is_err());
}

#[test]
fn a_spent_budget_is_reported_and_then_lifted() {
    let set = Set::parse("[n] -> { [i, j] : 0 <= j <= i < n and (i + j) mod 3 = 1 }").unwrap();
    assert_eq!(
        Budget { operations: 5, processor_time: Duration::from_secs(60) }.run(|| set.lexmin().is_empty()),
        Err(Error::OverBudget)
    );
    assert_eq!(set.lexmin().is_empty(), Ok(false));
}

#[test]
fn endless_work_is_interrupted() {
    let set = Set::parse("{ [i] : 0 <= i < 9 }").unwrap();
    let budget = Budget { operations: u64::MAX, processor_time: Duration::ZERO };
    let failure = budget.run(|| std::iter::repeat_with(|| set.lexmin().is_empty()).find_map(Result::err));
    assert_eq!(failure, Some(Error::OverBudget));
    assert_eq!(set.is_empty(), Ok(false));
}

#[test]
fn a_strided_domain_gives_a_strided_loop() {
    let domain = Set::parse("{ S[i] : 0 <= i < 100 and i mod 3 = 0 }").unwrap();
    let schedule = Schedule::from_domain(&domain.to_union()).within_loop(&UnionPwAff::member(&statement(), 0));
    let instance = Node::Instance { statement: "S".into(), arguments: vec![Expression::Name("#0".into())] };
    let (lower, upper) = (Expression::Integer(0), Expression::Integer(99));
    assert_eq!(
        schedule.to_loops(&Set::universe(), 1).unwrap(),
        [Node::For { depth: 0, lower, upper, step: 3, body: vec![instance] }]
    );
}
