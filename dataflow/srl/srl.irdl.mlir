// The `srl` dialect, for streams. Load it with `mlir-opt-22 --irdl-file=srl.irdl.mlir`.
//
// IRDL has no terminators, so every region ends in `llvm.unreachable`, which control never reaches. A value that has no
// `name` is used once, by the next statement. `raise` itself checks that, and how streams fit their loops.
irdl.dialect @srl {
  irdl.type @dimension
  irdl.type @modification
  irdl.type @pointer {
    %any = irdl.any
    irdl.parameters(element: %any)
  }
  irdl.type @variable {
    %any = irdl.any
    irdl.parameters(element: %any)
  }
  irdl.type @input_stream {
    %any = irdl.any
    irdl.parameters(element: %any)
  }
  irdl.type @output_stream {
    %any = irdl.any
    irdl.parameters(element: %any)
  }

  // Holds the assumptions, the inputs, the outputs and then the statements.
  irdl.operation @kernel {
    %name = irdl.base "#builtin.string"
    %version = irdl.base "#builtin.integer"
    irdl.attributes {"name" = %name, "version" = %version}
    %body = irdl.region() with size 1
    irdl.regions(body: %body)
  }

  irdl.operation @assume {
    %text = irdl.base "#builtin.string"
    irdl.attributes {"text" = %text}
  }

  irdl.operation @input {
    %type = irdl.any
    %name = irdl.base "#builtin.string"
    irdl.attributes {"name" = %name}
    irdl.results(value: %type)
  }

  irdl.operation @output {
    %type = irdl.any
    %variable = irdl.parametric @srl::@variable<%type>
    %name = irdl.base "#builtin.string"
    irdl.attributes {"name" = %name}
    irdl.results(variable: %variable)
  }

  // What each step of its dimension adds to the `init`, the `step` or the `length` of an inner one.
  irdl.operation @modifier {
    %index = irdl.is si64
    %modifier = irdl.base @srl::@modification
    %dim = irdl.base "#builtin.integer"
    %field = irdl.base "#builtin.string"
    irdl.attributes {"dim" = %dim, "field" = %field}
    irdl.operands(by: %index)
    irdl.results(modifier: %modifier)
  }

  irdl.operation @dim {
    %index = irdl.is si64
    %dimension = irdl.base @srl::@dimension
    %modifier = irdl.base @srl::@modification
    %name = irdl.base "#builtin.string"
    irdl.attributes {"name" = %name}
    irdl.operands(init: %index, step: %index, length: %index, modifiers: variadic %modifier)
    irdl.results(dim: %dimension)
  }

  // The innermost dimension comes first.
  irdl.operation @create_input_stream {
    %type = irdl.any
    %pointer = irdl.any
    %dimension = irdl.base @srl::@dimension
    %stream = irdl.parametric @srl::@input_stream<%type>
    %name = irdl.base "#builtin.string"
    irdl.attributes {"name" = %name}
    irdl.operands(base: %pointer, dims: variadic %dimension)
    irdl.results(stream: %stream)
  }

  irdl.operation @create_output_stream {
    %type = irdl.any
    %pointer = irdl.any
    %dimension = irdl.base @srl::@dimension
    %stream = irdl.parametric @srl::@output_stream<%type>
    %name = irdl.base "#builtin.string"
    irdl.attributes {"name" = %name}
    irdl.operands(base: %pointer, dims: variadic %dimension)
    irdl.results(stream: %stream)
  }

  irdl.operation @get_control_dim {
    %type = irdl.any
    %dimension = irdl.base @srl::@dimension
    %dim = irdl.base "#builtin.integer"
    irdl.attributes {"dim" = %dim}
    irdl.operands(stream: %type)
    irdl.results(dim: %dimension)
  }

  irdl.operation @while_present {
    %dimension = irdl.base @srl::@dimension
    irdl.operands(dim: %dimension)
    %body = irdl.region() with size 1
    irdl.regions(body: %body)
  }

  // At the start of a loop, it names the number of the iteration.
  irdl.operation @index {
    %index = irdl.is si64
    %name = irdl.base "#builtin.string"
    irdl.attributes {"name" = %name}
    irdl.results(value: %index)
  }

  irdl.operation @let {
    %type = irdl.any
    %name = irdl.base "#builtin.string"
    irdl.attributes {"name" = %name}
    irdl.operands(value: %type)
    irdl.results(named: %type)
  }

  irdl.operation @var {
    %type = irdl.any
    %variable = irdl.parametric @srl::@variable<%type>
    %name = irdl.base "#builtin.string"
    irdl.attributes {"name" = %name}
    irdl.operands(value: %type)
    irdl.results(variable: %variable)
  }

  irdl.operation @read {
    %type = irdl.any
    %variable = irdl.parametric @srl::@variable<%type>
    %stream = irdl.parametric @srl::@input_stream<%type>
    %source = irdl.any_of(%variable, %stream)
    irdl.operands(source: %source)
    irdl.results(value: %type)
  }

  irdl.operation @write {
    %type = irdl.any
    %variable = irdl.parametric @srl::@variable<%type>
    %stream = irdl.parametric @srl::@output_stream<%type>
    %target = irdl.any_of(%variable, %stream)
    irdl.operands(target: %target, value: %type)
  }

  irdl.operation @require {
    %truth = irdl.is i1
    irdl.operands(condition: %truth)
  }

  irdl.operation @constant {
    %type = irdl.any
    %value = irdl.base "#builtin.string"
    irdl.attributes {"value" = %value}
    irdl.results(value: %type)
  }

  irdl.operation @convert {
    %type = irdl.any
    %other = irdl.any
    irdl.operands(operand: %other)
    irdl.results(value: %type)
  }

  // The conversion that the text leaves unsaid in a dimension.
  irdl.operation @widen {
    %type = irdl.any
    %index = irdl.is si64
    irdl.operands(operand: %type)
    irdl.results(value: %index)
  }

  irdl.operation @select {
    %type = irdl.any
    %truth = irdl.is i1
    irdl.operands(condition: %truth, then: %type, otherwise: %type)
    irdl.results(value: %type)
  }

  irdl.operation @neg {
    %type = irdl.any
    irdl.operands(operand: %type)
    irdl.results(value: %type)
  }

  irdl.operation @not {
    %type = irdl.any
    irdl.operands(operand: %type)
    irdl.results(value: %type)
  }

  irdl.operation @abs {
    %type = irdl.any
    irdl.operands(operand: %type)
    irdl.results(value: %type)
  }

  irdl.operation @sqrt {
    %type = irdl.any
    irdl.operands(operand: %type)
    irdl.results(value: %type)
  }

  irdl.operation @add {
    %type = irdl.any
    irdl.operands(left: %type, right: %type)
    irdl.results(value: %type)
  }

  irdl.operation @sub {
    %type = irdl.any
    irdl.operands(left: %type, right: %type)
    irdl.results(value: %type)
  }

  irdl.operation @mul {
    %type = irdl.any
    irdl.operands(left: %type, right: %type)
    irdl.results(value: %type)
  }

  irdl.operation @div {
    %type = irdl.any
    irdl.operands(left: %type, right: %type)
    irdl.results(value: %type)
  }

  irdl.operation @rem {
    %type = irdl.any
    irdl.operands(left: %type, right: %type)
    irdl.results(value: %type)
  }

  irdl.operation @and {
    %type = irdl.any
    irdl.operands(left: %type, right: %type)
    irdl.results(value: %type)
  }

  irdl.operation @or {
    %type = irdl.any
    irdl.operands(left: %type, right: %type)
    irdl.results(value: %type)
  }

  irdl.operation @xor {
    %type = irdl.any
    irdl.operands(left: %type, right: %type)
    irdl.results(value: %type)
  }

  irdl.operation @shl {
    %type = irdl.any
    irdl.operands(left: %type, right: %type)
    irdl.results(value: %type)
  }

  irdl.operation @shr {
    %type = irdl.any
    irdl.operands(left: %type, right: %type)
    irdl.results(value: %type)
  }

  irdl.operation @min {
    %type = irdl.any
    irdl.operands(left: %type, right: %type)
    irdl.results(value: %type)
  }

  irdl.operation @max {
    %type = irdl.any
    irdl.operands(left: %type, right: %type)
    irdl.results(value: %type)
  }

  irdl.operation @eq {
    %type = irdl.any
    %truth = irdl.is i1
    irdl.operands(left: %type, right: %type)
    irdl.results(value: %truth)
  }

  irdl.operation @ne {
    %type = irdl.any
    %truth = irdl.is i1
    irdl.operands(left: %type, right: %type)
    irdl.results(value: %truth)
  }

  irdl.operation @lt {
    %type = irdl.any
    %truth = irdl.is i1
    irdl.operands(left: %type, right: %type)
    irdl.results(value: %truth)
  }

  irdl.operation @le {
    %type = irdl.any
    %truth = irdl.is i1
    irdl.operands(left: %type, right: %type)
    irdl.results(value: %truth)
  }

  irdl.operation @gt {
    %type = irdl.any
    %truth = irdl.is i1
    irdl.operands(left: %type, right: %type)
    irdl.results(value: %truth)
  }

  irdl.operation @ge {
    %type = irdl.any
    %truth = irdl.is i1
    irdl.operands(left: %type, right: %type)
    irdl.results(value: %truth)
  }
}
