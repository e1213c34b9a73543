// The `dpn` dialect, for dataflow process networks. Load it with `mlir-opt-22 --irdl-file=dpn.irdl.mlir`.
//
// IRDL has neither terminators nor symbol tables. So every region ends in `llvm.unreachable`, which control never
// reaches, functions stand beside their actor and name it in `dpn.actor`, and `raise` itself checks the references.
// Attributes that share a constraint would have to be equal, so each has its own.
irdl.dialect @dpn {
  // Holds ports, variables, actions and states. It starts in its first state.
  // Optional: `setup`, a function that runs first; `serial`, if it calls external functions; and `silent`, if its
  // tokens are its only effect. A version for the GPU has `resident`, the positions of the ports whose tokens the host
  // never touches, and is `tentative` if it abandons a call in which a kernel declines.
  irdl.operation @actor {
    %symbol = irdl.base "#builtin.string"
    %name = irdl.base "#builtin.string"
    %integer = irdl.base "#builtin.integer"
    irdl.attributes {"sym_name" = %symbol, "name" = %name, "stack" = %integer}
    %body = irdl.region() with size 1
    irdl.regions(body: %body)
  }

  irdl.operation @port {
    %string = irdl.base "#builtin.string"
    %input = irdl.is "input"
    %output = irdl.is "output"
    %direction = irdl.any_of(%input, %output)
    %type = irdl.base "#builtin.type"
    irdl.attributes {"sym_name" = %string, "direction" = %direction, "type" = %type}
  }

  // A part of the state. Optional: `length`, for an array, and `value`, its first elements. The rest start as zero.
  irdl.operation @variable {
    %string = irdl.base "#builtin.string"
    %type = irdl.base "#builtin.type"
    irdl.attributes {"sym_name" = %string, "type" = %type}
  }

  irdl.operation @dereference {
    %symbol = irdl.base "#builtin.symbol_ref"
    %any = irdl.any
    irdl.attributes {"variable" = %symbol}
    irdl.results(value: %any)
  }

  irdl.operation @store {
    %symbol = irdl.base "#builtin.symbol_ref"
    %any = irdl.any
    irdl.attributes {"variable" = %symbol}
    irdl.operands(value: %any)
  }

  irdl.operation @address {
    %symbol = irdl.base "#builtin.symbol_ref"
    %pointer = irdl.is !llvm.ptr
    irdl.attributes {"variable" = %symbol}
    irdl.results(address: %pointer)
  }

  // Holds its inputs, its outputs, at most one guard, and a body.
  // Optional: `initializer`; `repeats`, if the body takes a number of firings after its windows; and `burst`, if it
  // stands for the next firings of other actions, and so is passed over when it lacks tokens or room.
  irdl.operation @action {
    %string = irdl.base "#builtin.string"
    irdl.attributes {"sym_name" = %string}
    %body = irdl.region() with size 1
    irdl.regions(body: %body)
  }

  // Each gives the guard and the body one more argument: the address of so many tokens in the channel.
  irdl.operation @action_input {
    %symbol = irdl.base "#builtin.symbol_ref"
    %integer = irdl.base "#builtin.integer"
    irdl.attributes {"port" = %symbol, "tokens" = %integer}
  }

  // Each gives the body one more, after those of the inputs: the address at which to write so many tokens.
  irdl.operation @action_output {
    %symbol = irdl.base "#builtin.symbol_ref"
    %integer = irdl.base "#builtin.integer"
    irdl.attributes {"port" = %symbol, "tokens" = %integer}
  }

  irdl.operation @action_guard {
    %body = irdl.region with size 1
    irdl.regions(body: %body)
  }

  irdl.operation @action_body {
    %body = irdl.region with size 1
    irdl.regions(body: %body)
  }

  // Ends a guard.
  irdl.operation @yield {
    %truth = irdl.is i1
    irdl.operands(value: %truth)
  }

  // Ends a body.
  irdl.operation @terminate {
  }

  // Calls a function of the actor, which sees the same state. The operands of a variadic all have one type in IRDL,
  // so the arguments are cast to a tuple.
  irdl.operation @call {
    %symbol = irdl.base "#builtin.symbol_ref"
    %arguments = irdl.base "!builtin.tuple"
    %result = irdl.any
    irdl.attributes {"callee" = %symbol}
    irdl.operands(arguments: %arguments)
    irdl.results(result: optional %result)
  }

  // The actions that may fire, in order of priority, and the state to which each leads.
  irdl.operation @state {
    %string = irdl.base "#builtin.string"
    %actions = irdl.base "#builtin.array"
    %next = irdl.base "#builtin.array"
    irdl.attributes {"sym_name" = %string, "actions" = %actions, "next" = %next}
  }

  // Holds ports, instances and links.
  irdl.operation @network {
    %symbol = irdl.base "#builtin.string"
    %name = irdl.base "#builtin.string"
    irdl.attributes {"sym_name" = %symbol, "name" = %name}
    %body = irdl.region() with size 1
    irdl.regions(body: %body)
  }

  // Holds the parameters for which its actor is specialised. Optional: `partition`, its thread; `gpu`, if it is mapped
  // there; and `version`, the actor with the same state that it runs on the GPU, or `refusal`, why there is none.
  irdl.operation @actor_instance {
    %string = irdl.base "#builtin.string"
    %symbol = irdl.base "#builtin.symbol_ref"
    irdl.attributes {"sym_name" = %string, "actor" = %symbol}
    %body = irdl.region() with size 1
    irdl.regions(parameters: %body)
  }

  irdl.operation @actor_parameter {
    %name = irdl.base "#builtin.string"
    %value = irdl.base "#builtin.string"
    irdl.attributes {"sym_name" = %name, "value" = %value}
  }

  // Each end is an instance and its port, or a port of the network alone. Optional: `size`, in tokens.
  irdl.operation @link {
    %from = irdl.base "#builtin.array"
    %to = irdl.base "#builtin.array"
    irdl.attributes {"from" = %from, "to" = %to}
  }
}
