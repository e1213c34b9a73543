use melior::ir::Module;

use crate::emit::dpn::context;

/// An actor that sums its tokens, in a network that connects it to its own ports.
const VALID: &str = r#"
"dpn.actor"() ({
  "dpn.port"() {sym_name = "In", direction = "input", type = i32} : () -> ()
  "dpn.port"() {sym_name = "Out", direction = "output", type = i32} : () -> ()
  "dpn.variable"() {sym_name = "sum", type = i32, value = dense<5> : tensor<1xi32>} : () -> ()
  "dpn.action"() ({
    "dpn.action_input"() {port = @In, tokens = 1} : () -> ()
    "dpn.action_output"() {port = @Out, tokens = 1} : () -> ()
    "dpn.action_guard"() ({
    ^bb0(%in: !llvm.ptr):
      %true = arith.constant true
      "dpn.yield"(%true) : (i1) -> ()
      llvm.unreachable
    }) : () -> ()
    "dpn.action_body"() ({
    ^bb0(%in: !llvm.ptr, %out: !llvm.ptr):
      %token = llvm.load %in : !llvm.ptr -> i32
      %arguments = builtin.unrealized_conversion_cast %token : i32 to tuple<i32>
      %sum = "dpn.call"(%arguments) {callee = @add} : (tuple<i32>) -> i32
      llvm.store %sum, %out : i32, !llvm.ptr
      "dpn.terminate"() : () -> ()
      llvm.unreachable
    }) : () -> ()
    llvm.unreachable
  }) {sym_name = "take"} : () -> ()
  "dpn.state"() {sym_name = "only", actions = [@take], next = [@only]} : () -> ()
  llvm.unreachable
}) {sym_name = "Sum", name = "Sum", stack = 0} : () -> ()
func.func private @add(%token: i32) -> i32 attributes {dpn.actor = @Sum} {
  %old = "dpn.dereference"() {variable = @sum} : () -> i32
  %new = arith.addi %old, %token : i32
  "dpn.store"(%new) {variable = @sum} : (i32) -> ()
  return %new : i32
}
"dpn.network"() ({
  "dpn.port"() {sym_name = "X", direction = "input", type = i32} : () -> ()
  "dpn.port"() {sym_name = "Y", direction = "output", type = i32} : () -> ()
  "dpn.actor_instance"() ({ llvm.unreachable }) {sym_name = "s", actor = @Sum} : () -> ()
  "dpn.link"() {from = [@X], to = [@s, @In], size = 7} : () -> ()
  "dpn.link"() {from = [@s, @Out], to = [@Y]} : () -> ()
  llvm.unreachable
}) {sym_name = "Top", name = "Top"} : () -> ()
"#;

#[test]
fn lowering_leaves_nothing_of_the_dialect_and_describes_the_network() {
    let context = context();
    let module = Module::parse(&context, VALID).unwrap();
    super::verify(&context, &module).unwrap();
    super::lower(&context, &module).unwrap();
    let text = module.as_operation().to_string().replace(r"\09", " ").replace(r"\0A", "; ");
    assert!(!text.contains("dpn."), "{text}");
    assert!(text.contains("name Sum; state 64; stack 64; input In 4 1; output Out 4 1; "), "{text}");
    assert!(text.contains("input X 4; output Y 4; instance s 0 -; link - X 0 In 7; link 0 Out - Y -; "), "{text}");
}

#[test]
fn the_verifier_names_each_broken_reference() {
    let faults = [
        ("port = @In", "port = @Out", "no input `Out`"),
        ("port = @Out, tokens = 1", "port = @Out, tokens = 0", "must take some tokens"),
        (r#""dpn.yield"(%true) : (i1) -> ()"#, "", "end in `dpn.yield`"),
        (r#"{sym_name = "take"}"#, r#"{sym_name = "take", repeats}"#, "must take its windows"),
        ("callee = @add", "callee = @subtract", "no function `subtract`"),
        ("(%new) {variable = @sum}", "(%new) {variable = @total}", "no variable `total`"),
        (r#""sum", type = i32"#, r#""sum", type = i64"#, "`sum` is no scalar of the type"),
        ("actions = [@take]", "actions = [@give]", "no action `give`"),
        ("next = [@only]", "next = [@other]", "no state `other`"),
        ("dpn.actor = @Sum", "dpn.actor = @Product", "no function `add`"),
        ("to = [@s, @In]", "to = [@t, @In]", "no instance `t`"),
        ("to = [@s, @In]", "to = [@s, @Out]", "cannot go to the port `Out`"),
        ("to = [@Y]", "to = [@s, @In]", "more than one link ends at `In`"),
        (r#""X", direction = "input", type = i32"#, r#""X", direction = "input", type = f32"#, "differ in type"),
    ];
    let context = context();
    for (right, wrong, expected) in faults {
        let module = Module::parse(&context, &VALID.replace(right, wrong)).unwrap();
        let message = super::verify(&context, &module).expect_err(wrong).to_string();
        assert!(message.contains(expected), "{wrong}: {message}");
    }
}
