//! Chooses the named `linalg` operation that has a computation's arithmetic and indexing, if one does.

use std::collections::HashMap;

use itertools::Itertools;
use raise_passes::{
    FloatMode,
    plan::{Axis, View},
};
use raise_scop::{BinaryOp, Comparison, Expr, ExprKind, Polynomial};

use super::operation::{Computation, Form, Operand, indexing_maps};
use crate::builder::Builder;

pub(super) const FILL: &str = "linalg.fill";
pub(super) const TRANSPOSE: &str = "linalg.transpose";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Arithmetic {
    SumOfProducts,
    Sum,
    /// Of signed integers. `linalg` and C differ on which of a NaN and a number is the greater.
    Greatest,
    Least,
}

/// The dimensions of the image, the window and the output. `X`, `Y` and `Z` are `x + u`, `y + v` and `z + w`.
/// A letter that a computation has no index for is a dimension of size one.
const SLIDING: [(&str, Arithmetic, [&str; 3]); 22] = {
    use Arithmetic::*;
    [
        ("linalg.conv_1d", SumOfProducts, ["X", "u", "x"]),
        ("linalg.conv_1d_ncw_fcw", SumOfProducts, ["ncX", "fcu", "nfx"]),
        ("linalg.conv_1d_nwc_wcf", SumOfProducts, ["nXc", "ucf", "nxf"]),
        ("linalg.depthwise_conv_1d_ncw_cw", SumOfProducts, ["ncX", "cu", "ncx"]),
        ("linalg.depthwise_conv_1d_nwc_wc", SumOfProducts, ["nXc", "uc", "nxc"]),
        ("linalg.conv_2d", SumOfProducts, ["YX", "vu", "yx"]),
        ("linalg.conv_2d_nchw_fchw", SumOfProducts, ["ncYX", "fcvu", "nfyx"]),
        ("linalg.conv_2d_nhwc_hwcf", SumOfProducts, ["nYXc", "vucf", "nyxf"]),
        ("linalg.conv_2d_nhwc_fhwc", SumOfProducts, ["nYXc", "fvuc", "nyxf"]),
        ("linalg.depthwise_conv_2d_nchw_chw", SumOfProducts, ["ncYX", "cvu", "ncyx"]),
        ("linalg.depthwise_conv_2d_nhwc_hwc", SumOfProducts, ["nYXc", "vuc", "nyxc"]),
        ("linalg.conv_3d", SumOfProducts, ["ZYX", "wvu", "zyx"]),
        ("linalg.conv_3d_ncdhw_fcdhw", SumOfProducts, ["ncZYX", "fcwvu", "nfzyx"]),
        ("linalg.conv_3d_ndhwc_dhwcf", SumOfProducts, ["nZYXc", "wvucf", "nzyxf"]),
        ("linalg.pooling_ncw_sum", Sum, ["ncX", "u", "ncx"]),
        ("linalg.pooling_nwc_sum", Sum, ["nXc", "u", "nxc"]),
        ("linalg.pooling_nchw_sum", Sum, ["ncYX", "vu", "ncyx"]),
        ("linalg.pooling_nhwc_sum", Sum, ["nYXc", "vu", "nyxc"]),
        ("linalg.pooling_ncw_max", Greatest, ["ncX", "u", "ncx"]),
        ("linalg.pooling_nchw_max", Greatest, ["ncYX", "vu", "ncyx"]),
        ("linalg.pooling_nhwc_max", Greatest, ["nYXc", "vu", "nyxc"]),
        ("linalg.pooling_nhwc_min", Least, ["nYXc", "vu", "nyxc"]),
    ]
};

pub(super) fn form<'a, 'c>(b: Builder<'c>, computation: &Computation<'a>, mode: FloatMode) -> Option<Form<'a, 'c>> {
    let Computation { extents, inputs, output, body, .. } = *computation;
    let plain = |name, views: &[&'a View], attributes| {
        Some(Form { name, operands: views.iter().map(|view| Operand::plain(view, extents)).collect(), attributes })
    };
    // These have their own order for the points of a window.
    let may_slide =
        mode == FloatMode::Relaxed || !body.ty.is_float() || computation.loops.len() == output.axes.len() + 1;
    let sliding = |found, views: [&'a View; 3]| {
        let mut kinds = SLIDING.iter().filter(|(_, arithmetic, _)| may_slide && *arithmetic == found);
        kinds.find_map(|(name, _, signature)| slide(b, name, *signature, views, computation))
    };
    match inputs {
        _ if !computation.constraints.is_empty() => None,
        [] if !body.variables().contains(&output.value) => plain(FILL, &[output], vec![]),
        [input] if body.kind == ExprKind::Variable(input.value) => {
            let position = |axis: &Axis| input.axes.iter().position(|other| other.index == axis.index);
            let order: Vec<_> =
                output.axes.iter().map(|axis| position(axis).map(|at| at as i64)).collect::<Option<_>>()?;
            match order.len() == computation.loops.len() {
                true if order.is_sorted() => plain("linalg.copy", &[input, output], vec![]),
                true => plain(TRANSPOSE, &[input, output], vec![("permutation", b.i64_array(&order))]),
                false => None,
            }
        }
        [image] => sliding(arithmetic(computation)?, [image, image, output]),
        [first, second] if arithmetic(computation)? == Arithmetic::SumOfProducts => {
            let orders = [[first, second, output], [second, first, output]];
            let simple = |views: [&'a View; 3]| {
                let (name, order) = product(views, &computation.loops)?;
                plain(
                    name,
                    &views,
                    order.map(|order| ("indexing_maps", indexing_maps(b, &order, views))).into_iter().collect(),
                )
            };
            let is_shared = |index: &usize| orders[0].iter().filter(|view| view.has(*index)).count() >= 2;
            let is_contraction = computation.loops.iter().all(is_shared)
                && computation.loops.len() > output.axes.len()
                && inputs.iter().all(|view| view.axes.iter().map(|axis| axis.dimension).all_unique());
            let maps = || vec![("indexing_maps", indexing_maps(b, &computation.loops, orders[0]))];
            (orders.into_iter().find_map(|views| sliding(Arithmetic::SumOfProducts, views)))
                .or_else(|| orders.into_iter().find_map(simple))
                .or_else(|| plain("linalg.contract", &orders[0], maps()).filter(|_| is_contraction))
        }
        _ => None,
    }
}

/// What the body does, if it is no more than that. `linalg` widens the inputs as signed numbers.
fn arithmetic(computation: &Computation) -> Option<Arithmetic> {
    let (body, old) = (computation.body, &Expr::variable(computation.body.ty, computation.output.value));
    let input = |part: &Expr| {
        let mut part = part;
        while let ExprKind::Convert(narrow) = &part.kind {
            let is_signed = narrow.ty.is_signed() && part.ty.is_integer() || narrow.ty.is_float() && part.ty.is_float();
            part = (is_signed && narrow.ty.size() < part.ty.size()).then_some(narrow)?;
        }
        computation.inputs.iter().position(|view| part.kind == ExprKind::Variable(view.value))
    };
    let other = |left: &'_ Expr, right: &'_ Expr| match (left == old, right == old) {
        (true, _) => Some(right.clone()),
        (_, true) => Some(left.clone()),
        _ => None,
    };
    match &body.kind {
        ExprKind::Binary(BinaryOp::Add, left, right) => match other(left, right)? {
            Expr { kind: ExprKind::Binary(BinaryOp::Mul, x, y), .. } => {
                (input(&x)? != input(&y)?).then_some(Arithmetic::SumOfProducts)
            }
            term => (input(&term).is_some() && computation.inputs.len() == 1).then_some(Arithmetic::Sum),
        },
        ExprKind::Select(test, then, otherwise) if body.ty.is_signed() => {
            let ExprKind::Compare(comparison, left, right) = &test.kind else { return None };
            input(&other(then, otherwise)?)?;
            let keeps_left = [(left, right), (right, left)].iter().position(|arms| *arms == (then, otherwise))? == 0;
            match comparison {
                Comparison::Eq | Comparison::Ne => None,
                _ if matches!(comparison, Comparison::Gt | Comparison::Ge) == keeps_left => Some(Arithmetic::Greatest),
                _ => Some(Arithmetic::Least),
            }
        }
        _ => None,
    }
}

/// A product with one summed index. One that may be transposed comes with the order of its loops.
fn product(views: [&View; 3], loops: &[usize]) -> Option<(&'static str, Option<Vec<usize>>)> {
    let [left, right, kept] = views.map(View::indices);
    let k = loops.iter().copied().filter(|index| !kept.contains(index)).exactly_one().ok()?;
    let spans = |view: &[usize], batch: &[usize], [row, column]: [usize; 2]| {
        view.strip_prefix(batch).is_some_and(|rest| rest == [row, column] || rest == [column, row])
    };
    match kept[..] {
        [] if left == [k] && right == [k] => Some(("linalg.dot", None)),
        [i] if left == [i, k] && right == [k] => Some(("linalg.matvec", None)),
        [j] if left == [k] && right == [k, j] => Some(("linalg.vecmat", None)),
        [n, i] if left == [n, i, k] && right == [n, k] => Some(("linalg.batch_matvec", None)),
        [n, j] if left == [n, k] && right == [n, k, j] => Some(("linalg.batch_vecmat", None)),
        [ref batch @ .., i, j] if batch.len() <= 1 && spans(&left, batch, [i, k]) && spans(&right, batch, [k, j]) => {
            let name = if batch.is_empty() { "linalg.matmul" } else { "linalg.batch_matmul" };
            Some((name, Some([batch, &[i, j, k]].concat())))
        }
        _ => None,
    }
}

/// The letters of the position and of the place in the window that a capital letter adds up.
fn summands(letter: char) -> Option<[char; 2]> {
    ["Xxu", "Yyv", "Zzw"].iter().find_map(|rule| rule.strip_prefix(letter)?.chars().collect_array())
}

/// The operation with this signature. A pooling has its image as its window too, which gives only a shape.
fn slide<'a, 'c>(
    b: Builder<'c>,
    name: &'static str,
    signature: [&str; 3],
    views: [&'a View; 3],
    computation: &Computation,
) -> Option<Form<'a, 'c>> {
    let ([image, window, output], extents) = (views, computation.extents);
    let groups = image.axes.chunk_by(|a, b| a.dimension == b.dimension).collect_vec();
    let letters = signature[0].chars().combinations(groups.len()).find_map(|chosen| {
        let mut letters = HashMap::new();
        for (letter, group) in chosen.into_iter().zip(&groups) {
            match (summands(letter), group.iter().sorted_by_key(|axis| !output.has(axis.index)).as_slice()) {
                (Some(both), [position, place]) => letters.extend(both.into_iter().zip([position.index, place.index])),
                (None, [only]) => letters.extend([(letter, only.index)]),
                _ => return None,
            }
        }
        letters.extend(output.axes.iter().find(|axis| !image.has(axis.index)).map(|filter| ('f', filter.index)));
        let has_order = |dimensions: &str, view: &View| {
            dimensions.chars().filter_map(|letter| letters.get(&letter).copied()).eq(view.indices())
        };
        let is_whole = letters.len() == computation.loops.len()
            && signature[1].chars().filter(|c| "uvw".contains(*c)).all(|c| letters.contains_key(&c));
        let is_pooling = window.value == image.value;
        (is_whole && has_order(signature[2], output) && (is_pooling || has_order(signature[1], window)))
            .then_some(letters)
    })?;

    let axis = |view: &'a View, letter| view.axes.iter().find(|axis| Some(&axis.index) == letters.get(&letter));
    let mut steps = Vec::new();
    let mut dimension = |view, letter| {
        let Some(both) = summands(letter) else {
            let one = (Expr::index(1), Expr::index(1));
            return Some(axis(view, letter).map_or(one, |axis| (extents[axis.index].clone(), axis.stride.clone())));
        };
        let both = [axis(view, both[0])?, axis(view, both[1])?];
        let strides = both.map(|axis| Polynomial::of(&axis.stride));
        let [stride, dilation] = strides.each_ref().map(Polynomial::content);
        let common = (stride != 0 && dilation != 0).then(|| num_integer::gcd(stride, dilation))?;
        let (step, unit) =
            ([stride / common, dilation / common], strides[0].map_coefficients(|c| c / (stride / common)));
        steps.push(step);
        let reach = |at: usize| (&Polynomial::of(&extents[both[at].index]) - &Polynomial::constant(1)).scale(step[at]);
        (unit.scale(step[1]) == strides[1]).then(|| ((&reach(0) + &reach(1)).to_expr().successor(), unit.to_expr()))
    };
    let mut operands = Vec::new();
    for (view, dimensions) in views.into_iter().zip(signature) {
        operands.push(Operand {
            view,
            dimensions: dimensions.chars().map(|letter| dimension(view, letter)).collect::<Option<_>>()?,
        });
    }
    if !signature[0].contains('n') {
        return steps.iter().all(|step| *step == [1, 1]).then_some(Form { name, operands, attributes: Vec::new() });
    }
    let list = |at: usize| {
        b.parse_attribute(&format!(
            "dense<[{}]> : tensor<{}xi64>",
            steps.iter().map(|step| step[at]).join(", "),
            steps.len()
        ))
    };
    Some(Form { name, operands, attributes: vec![("strides", list(0)), ("dilations", list(1))] })
}
