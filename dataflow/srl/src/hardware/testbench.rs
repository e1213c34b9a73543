//! A testbench: one memory, behind a port for each stream that stalls at random.

use std::fmt::Write;

use itertools::Itertools;
use raise_scop::VarId;

use super::operators::{bits, declared};
use super::stem;
use crate::kernel::Kernel;

impl Kernel {
    pub(super) fn testbench(&self) -> String {
        let (name, ports) = (stem(&self.name), self.ports());
        let signals = ports.iter().map(|(_, ty, name)| format!("  {} {name};\n", declared(*ty))).join("");
        let input = |it: VarId| {
            format!(
                "    if ($value$plusargs(\"{0}=%h\", {0}) == 0) $fatal(1, \"+{0}=HEX is missing\");\n",
                self.signal(it)
            )
        };
        let (inputs, memories) = (
            (0..self.inputs).map(VarId).map(input).join(""),
            (0..self.streams.len()).map(|it| self.memory_port(it)).join(""),
        );
        let result = if self.result.is_some() { "      $display(\"result %h\", result);\n" } else { "" };
        format!(
            r#"`ifndef SYNTHESIS
module {name}_testbench #(parameter int BYTES = 1 << 20);
  logic [7:0] memory[BYTES];
  string path;
  int stall = 0, cycles = 0, limit = 100_000_000;
{signals}  {name}_kernel kernel (.*);

  function automatic logic is_free();
    return $urandom % 100 >= stall;
  endfunction

  function automatic logic [63:0] fetch(input logic [31:0] address, input int bytes);
    if (address > BYTES - bytes) $fatal(1, "the address %h is outside the memory", address);
    fetch = '0;
    for (int i = 0; i < bytes; i++) fetch[8*i+:8] = memory[address+i];
  endfunction

  initial begin
    if ($value$plusargs("stall=%d", stall) == 0) stall = 0;
    if ($value$plusargs("limit=%d", limit) == 0) limit = 100_000_000;
    for (int i = 0; i < BYTES; i++) memory[i] = '0;
    if ($value$plusargs("memory=%s", path) != 0) $readmemh(path, memory);
{inputs}    clk = 0;
    forever #1 clk = !clk;
  end

  assign reset = cycles < 2, start = cycles == 2;
  always @(posedge clk) begin
    cycles <= cycles + 1;
    if (cycles > limit) $fatal(1, "the kernel is not done after %0d cycles", limit);
    if (done && !reset) begin
{result}      $display("cycles %0d", cycles - 2);
      if ($value$plusargs("dump=%s", path) != 0) $writememh(path, memory);
      $finish;
    end
  end
{memories}endmodule
`endif
"#
        )
    }

    /// A read sees the memory as it is when its address is taken, however late its answer comes.
    fn memory_port(&self, number: usize) -> String {
        let (name, ty, bytes) = (self.channel(number), self.streams[number].ty, self.streams[number].ty.size());
        let mut text = format!("\n  logic {name}_is_free;\n  always @(posedge clk) {name}_is_free <= is_free();\n");
        if self.streams[number].is_output {
            let stores = (0..bytes)
                .map(|it| format!("    memory[{name}_address+{it}] <= {name}_data[{}+:8];\n", 8 * it))
                .join("");
            write!(text, "  assign {name}_ready = {name}_is_free && !reset;\n  always @(posedge clk) if ({name}_valid && {name}_ready) begin\n").ok();
            return text
                + &format!(
                    "    if ({name}_address > BYTES - {bytes}) $fatal(1, \"a write is outside the memory\");\n{stores}  end\n"
                );
        }
        text + &format!(
            r#"  {} {name}_fetched[8];
  logic [3:0] {name}_asked = 0, {name}_answered = 0;
  logic {name}_is_shown = 0;
  assign {name}_ready = {name}_is_free && !reset && {name}_asked - {name}_answered != 4'd8;
  assign {name}_data_valid = {name}_is_shown && {name}_asked != {name}_answered, {name}_data = {name}_fetched[{name}_answered[2:0]];
  always @(posedge clk) begin
    if ({name}_valid && {name}_ready) begin
      {name}_fetched[{name}_asked[2:0]] <= {}'(fetch({name}_address, {bytes}));
      {name}_asked <= {name}_asked + 1;
    end
    if ({name}_data_valid && {name}_data_ready) {name}_answered <= {name}_answered + 1;
    if (!{name}_data_valid || {name}_data_ready) {name}_is_shown <= is_free();
  end
"#,
            declared(ty),
            bits(ty)
        )
    }
}
