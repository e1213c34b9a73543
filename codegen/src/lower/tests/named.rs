//! Named operations, against the plain loops that MLIR makes of them.

use itertools::Itertools;
use raise_passes::FloatMode::Strict;

use super::run;

/// Each has the shapes of its operands, with the output last. No shape stands for a scalar.
const OPERATIONS: [(&str, &[&str]); 11] = [
    ("linalg.fill", &["", "7x37x"]),
    ("linalg.copy", &["1x1x", "1x1x"]),
    ("linalg.transpose", &["5x19x37x", "37x5x19x"]),
    ("linalg.dot", &["77x", "77x", "x"]),
    ("linalg.batch_matmul", &["3x19x41x", "3x41x70x", "3x19x70x"]),
    ("linalg.batch_matvec", &["3x19x41x", "3x41x", "3x19x"]),
    ("linalg.conv_2d", &["21x40x", "3x4x", "19x37x"]),
    ("linalg.conv_2d_nchw_fchw STEPS", &["1x5x23x41x", "17x5x3x3x", "1x17x10x20x"]),
    ("linalg.conv_2d_nhwc_hwcf STEPS", &["2x23x41x5x", "3x3x5x35x", "2x10x20x35x"]),
    ("linalg.depthwise_conv_2d_nhwc_hwc STEPS", &["1x23x41x19x", "3x3x19x", "1x10x20x19x"]),
    ("linalg.pooling_nchw_sum STEPS", &["2x3x23x41x", "3x3x", "2x3x10x20x"]),
];
const STEPS: &str = "{strides = dense<2> : tensor<2xi64>, dilations = dense<[2, 1]> : tensor<2xi64>}";

fn sizes(shape: &str) -> Vec<usize> {
    shape.split('x').filter_map(|size| size.parse().ok()).collect()
}

fn function(name: &str, attributes: &str, operation: &str, shapes: &[&str]) -> String {
    let memref = |shape: &&str| format!("memref<{}f32>", shape.trim_start_matches('x'));
    let types = shapes.iter().map(|shape| if shape.is_empty() { "f32".into() } else { memref(shape) }).collect_vec();
    let parameters = types.iter().enumerate().map(|(number, ty)| format!("%m{number}: {ty}")).join(", ");
    let (output, inputs) = types.split_last().unwrap();
    let names = (0..inputs.len()).map(|number| format!("%m{number}")).join(", ");
    let order = if operation == "linalg.transpose" { "permutation = [2, 0, 1]" } else { "" };
    format!(
        "func.func @{name}({parameters}) {attributes} {{
           {} ins({names} : {}) outs(%m{} : {output}) {order}
           return
         }}\n",
        operation.replace("STEPS", STEPS),
        inputs.join(", "),
        inputs.len(),
    )
}

/// Calls the function `name` on fresh numbers, and gives its output.
fn call(name: &str, shapes: &[&str]) -> String {
    let parameter = |shape: &&str| match sizes(shape).len() {
        _ if shape.is_empty() => "float".to_owned(),
        rank => format!("void *, void *, long{}", ", long, long".repeat(rank)),
    };
    let argument = |(number, shape): (usize, &&str)| match sizes(shape) {
        _ if shape.is_empty() => "1.5f".to_owned(),
        sizes => {
            let unused = ", 0, 0".repeat(sizes.len());
            format!("0, memory[{number}] = numbers({}), 0{unused}", sizes.iter().product::<usize>())
        }
    };
    let (parameters, arguments) =
        (shapes.iter().map(parameter).join(", "), shapes.iter().enumerate().map(argument).join(", "));
    format!("({{ void {name}({parameters}); {name}({arguments}); memory[{}]; }})", shapes.len() - 1)
}

#[test]
fn named_operations_give_the_bits_of_plain_loops() {
    let (mut mlir, mut checks) = (String::new(), String::new());
    for (number, (operation, shapes)) in OPERATIONS.into_iter().enumerate() {
        let (plain, fast) = (format!("plain{number}"), format!("fast{number}"));
        mlir +=
            &(function(&plain, "", operation, shapes) + &function(&fast, "attributes {raise.body}", operation, shapes));
        checks += &format!(
            "strcpy(doing, \"{operation}\"), expected = {};
             for (isa = 0; isa < 3; isa++) require(!memcmp({}, expected, {} * sizeof(float)));\n",
            call(&plain, shapes),
            call(&fast, shapes),
            sizes(shapes[shapes.len() - 1]).iter().product::<usize>(),
        );
    }
    let c = format!(
        "static float *numbers(long count) {{
           float *all = (float *)fenced(count * sizeof *all, 1);
           for (long at = 0; at < count; at++) all[at] = sin(at + count);
           return all;
         }}
         int main(void) {{ float *memory[3], *expected; cache[1] = 32 << 10, cache[2] = 1 << 20; {checks} puts(\"done\"); }}"
    );
    assert_eq!(run(&mlir, Strict, &c), "done\n");
}
