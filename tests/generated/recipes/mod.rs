//! What nests compute.

mod algebra;
mod arbitrary;
mod catalogue;
mod feedback;
mod products;
mod stencils;

use crate::builder::Builder;
use crate::choices::Choices;
use crate::tree::Nest;

type Recipe = fn(&mut Builder);

pub fn nest(name: String, choices: &mut Choices, exact: bool) -> Nest {
    let recipes: [(usize, Recipe); 17] = [
        (10, products::single),
        (1, products::chain),
        (1, products::in_place),
        (3, stencils::time_loop),
        (5, arbitrary::loops),
        (1, arbitrary::rows_with_scratch),
        (3, catalogue::triangle),
        (2, catalogue::recurrence),
        (3, catalogue::windows),
        (2, catalogue::other_operation),
        (2, algebra::chain),
        (2, algebra::sweep),
        (1, feedback::factorisation),
        (1, feedback::closure),
        (1, feedback::table),
        (2, feedback::lines),
        (1, feedback::totals),
    ];
    let recipe = choices.weighted("recipe", &recipes);
    let mut builder = Builder::new(name, choices, exact);
    recipe(&mut builder);
    builder.finish()
}
