`ifndef SRL_LIBRARY
`define SRL_LIBRARY

// The addresses of a stream. Dimension k has bits 32k and up of `step` and `length`, and what dimension j adds to those
// is at 32(k DIMS + j) of `step_by` and `length_by`. Steps are in bytes. All is read at `start`.
module srl_addresses #(parameter int DIMS = 1) (
    input logic clk, reset, start,
    input logic [31:0] base,
    input logic [32*DIMS-1:0] step, length,
    input logic [32*DIMS*DIMS-1:0] step_by, length_by,
    output logic valid,
    input logic ready,
    output logic [31:0] address
);
  logic running;
  logic [31:0] origin;
  logic [32*DIMS-1:0] first_step, first_length, index, offset, own_step, own_length;
  logic [32*DIMS*DIMS-1:0] kept_step_by, kept_length_by, step_added, length_added;
  // For each dimension: none from it outwards is empty; it can step; it steps now; it or an outer one does.
  logic [DIMS:0] filled, moves;
  logic [DIMS-1:0] can_step, steps;

  always @* begin
    address = origin;
    own_step = first_step;
    own_length = first_length;
    filled = {(DIMS + 1){1'b1}};
    moves = '0;
    steps = '0;
    for (int k = DIMS - 1; k >= 0; k--) begin
      for (int j = k + 1; j < DIMS; j++) begin
        own_step[32*k+:32] = own_step[32*k+:32] + step_added[32*(k*DIMS+j)+:32];
        own_length[32*k+:32] = own_length[32*k+:32] + length_added[32*(k*DIMS+j)+:32];
      end
      address = address + offset[32*k+:32];
      filled[k] = filled[k+1] && $signed(own_length[32*k+:32]) > 0;
      can_step[k] = filled[k] && index[32*k+:32] + 32'd1 != own_length[32*k+:32];
    end
    for (int k = DIMS - 1; k >= 0; k--) if (can_step[k]) steps = DIMS'(1) << k;
    for (int k = DIMS - 1; k >= 0; k--) moves[k] = moves[k+1] || steps[k];
    valid = running && filled[0];
  end

  always_ff @(posedge clk) begin
    if (running && (ready || !valid)) begin
      running <= moves[0];
      for (int j = 0; j < DIMS; j++) begin
        if (moves[j]) begin
          index[32*j+:32] <= steps[j] ? index[32*j+:32] + 32'd1 : '0;
          offset[32*j+:32] <= steps[j] ? offset[32*j+:32] + own_step[32*j+:32] : '0;
          for (int k = 0; k < j; k++) begin
            step_added[32*(k*DIMS+j)+:32] <= steps[j] ? step_added[32*(k*DIMS+j)+:32] + kept_step_by[32*(k*DIMS+j)+:32] : '0;
            length_added[32*(k*DIMS+j)+:32] <= steps[j] ? length_added[32*(k*DIMS+j)+:32] + kept_length_by[32*(k*DIMS+j)+:32] : '0;
          end
        end
      end
    end
    if (start) begin
      {running, origin, first_step, first_length} <= {1'b1, base, step, length};
      {kept_step_by, kept_length_by} <= {step_by, length_by};
      {index, offset, step_added, length_added} <= '0;
    end
    if (reset) running <= 1'b0;
  end
endmodule

// DEPTH is a power of two.
module srl_queue #(parameter int WIDTH = 32, parameter int DEPTH = 2) (
    input logic clk, reset, in_valid,
    output logic in_ready,
    input logic [WIDTH-1:0] in_data,
    output logic out_valid,
    input logic out_ready,
    output logic [WIDTH-1:0] out_data
);
  localparam int BITS = $clog2(DEPTH);
  logic [WIDTH-1:0] items[DEPTH];
  logic [BITS:0] head, tail;
  assign out_valid = head != tail;
  assign in_ready = head != {!tail[BITS], tail[BITS-1:0]};
  assign out_data = items[head[BITS-1:0]];

  always_ff @(posedge clk) begin
    if (in_valid && in_ready) begin
      items[tail[BITS-1:0]] <= in_data;
      tail <= tail + 1'b1;
    end
    if (out_valid && out_ready) head <= head + 1'b1;
    if (reset) {head, tail} <= '0;
  end
endmodule
`endif
