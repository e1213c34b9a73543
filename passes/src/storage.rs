//! Where the SCoP's own arrays live, and how much of their expansion they keep.

use raise_isl::{PwAff, Set};
use raise_scop::{ArrayId, Scop};

use crate::Result;
use crate::scalars::{Web, shared_depth, users};

/// The most bytes that one array may take on the stack.
pub const MAX_LOCAL_BYTES: i128 = 16 << 10;

/// Takes from each web the dimensions of the loops that are still around all its uses.
pub fn contract(scop: &mut Scop, webs: &[Web]) {
    for web in webs {
        let shared = shared_depth(users(scop, web.array).map(|user| &scop.statements[user])).min(web.depth);
        for statement in &mut scop.statements {
            statement.edit_elements(|element| {
                if element.array == web.array {
                    element.subscripts.drain(..shared);
                }
            });
        }
    }
}

/// The least and greatest subscripts of each dimension, if for any parameters they make an array fit on the stack.
pub fn local_box(scop: &Scop, array: ArrayId) -> Result<Option<Vec<[i128; 2]>>> {
    let mut bounds: Vec<[i128; 2]> = Vec::new();
    for access in scop.accesses(array) {
        for (dimension, subscript) in access.element.subscripts.iter().enumerate() {
            let (value, limit) = (scop.function(subscript)?, PwAff::constant(MAX_LOCAL_BYTES));
            if !access.condition.is_subset(&limit.neg().le_set(&value).intersect(&value.le_set(&limit)))? {
                return Ok(None);
            }
            let graph = access.condition.intersect(&value.eq_set(&value));
            let all = graph.parameters()?.into_iter().filter_map(|name| scop.variables.named(&name));
            let constant =
                |bound: PwAff| scop.variables.expression(&bound, &Set::universe()).map(|bound| bound.as_int());
            let [least, greatest] = scop.extremes(subscript, &graph, all)?.map(constant);
            let (Some(least), Some(greatest)) = (least?, greatest?) else { return Ok(None) };
            match bounds.get_mut(dimension) {
                Some([low, high]) => (*low, *high) = (least.min(*low), greatest.max(*high)),
                None => bounds.push([least, greatest]),
            }
        }
    }
    let bytes = bounds
        .iter()
        .fold(i128::from(scop.array(array).element.size()), |bytes, [low, high]| bytes.saturating_mul(high - low + 1));
    Ok((bytes <= MAX_LOCAL_BYTES).then_some(bounds))
}
