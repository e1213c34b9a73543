  // IEEE 754 binary32, rounded to nearest even, with subnormal numbers. Every NaN that is made is the same.
  localparam logic [31:0] NAN = 32'h7fc00000;
  localparam logic [30:0] INFINITE = 31'h7f800000;

  function automatic logic [5:0] leading_zeros(input logic [63:0] bits);
    leading_zeros = 6'd63;
    for (int i = 0; i < 64; i++) if (bits[i]) leading_zeros = 6'(63 - i);
  endfunction

  // Whatever is shifted out leaves the lowest bit set.
  function automatic logic [63:0] shift_sticky(input logic [63:0] bits, input logic [11:0] by);
    shift_sticky = by > 12'd63 ? 64'(bits != 0) : bits >> by | 64'((bits & ~({64{1'b1}} << by)) != 0);
  endfunction

  // A finite number is its mantissa times two to its exponent.
  function automatic logic [23:0] mantissa(input logic [31:0] x);
    mantissa = {x[30:23] != 0, x[22:0]};
  endfunction

  function automatic logic [11:0] exponent(input logic [31:0] x);
    exponent = {4'd0, x[30:24], x[23] || x[30:23] == 0} - 12'd150;
  endfunction

  function automatic logic [31:0] rounded(input logic sign, input logic [11:0] power, input logic [63:0] bits);
    logic [5:0] zeros;
    logic [11:0] field;
    logic [63:0] top;
    zeros = leading_zeros(bits);
    field = power + 12'd189 - {6'd0, zeros};
    top = shift_sticky(bits << zeros, field[11] ? -field : 12'd0);
    rounded[31] = sign;
    rounded[30:0] = {field[11] ? 8'd0 : field[7:0], 23'd0} + {7'd0, top[63:40]} + {30'd0, top[39] && (top[40] || top[38:0] != 0)};
    if (!field[11] && field > 12'd253) rounded[30:0] = INFINITE;
    if (bits == 0) rounded[30:0] = '0;
  endfunction

  function automatic logic [31:0] float_add(input logic [31:0] x, input logic [31:0] y);
    logic [31:0] a, b;
    logic [63:0] lesser, sum;
    {a, b} = x[30:0] < y[30:0] ? {y, x} : {x, y};
    lesser = shift_sticky({37'd0, mantissa(b), 3'd0}, exponent(a) - exponent(b));
    sum = {37'd0, mantissa(a), 3'd0} + (a[31] == b[31] ? lesser : -lesser);
    float_add = rounded(a[31] && (b[31] || sum != 0), exponent(a) - 12'd3, {36'd0, sum[27:0]});
    if (a[30:0] >= INFINITE) float_add = a[30:0] > INFINITE || b == {!a[31], INFINITE} ? NAN : a;
  endfunction

  function automatic logic [31:0] float_mul(input logic [31:0] a, input logic [31:0] b);
    float_mul = rounded(a[31] ^ b[31], exponent(a) + exponent(b), {40'd0, mantissa(a)} * {40'd0, mantissa(b)});
    if (a[30:0] == INFINITE || b[30:0] == INFINITE) float_mul = a[30:0] == 0 || b[30:0] == 0 ? NAN : {a[31] ^ b[31], INFINITE};
    if (a[30:0] > INFINITE || b[30:0] > INFINITE) float_mul = NAN;
  endfunction

  function automatic logic [31:0] float_div(input logic [31:0] a, input logic [31:0] b);
    logic [5:0] a_zeros, b_zeros;
    logic [24:0] rest, divisor;
    logic [26:0] quotient;
    {a_zeros, b_zeros} = {leading_zeros({mantissa(a), 40'd0}), leading_zeros({mantissa(b), 40'd0})};
    rest = {1'b0, mantissa(a)} << a_zeros;
    divisor = {1'b0, mantissa(b)} << b_zeros;
    for (int i = 26; i >= 0; i--) begin
      quotient[i] = rest >= divisor;
      rest = (quotient[i] ? rest - divisor : rest) << 1;
    end
    float_div = rounded(a[31] ^ b[31], exponent(a) - exponent(b) + {6'd0, b_zeros} - {6'd0, a_zeros} - 12'd27, {36'd0, quotient, rest != 0});
    if (a[30:0] == INFINITE || b[30:0] == 0) float_div[30:0] = INFINITE;
    if (b[30:0] == INFINITE) float_div[30:0] = '0;
    if (a[30:0] > INFINITE || b[30:0] > INFINITE || a[30:0] == b[30:0] && (a[30:0] == 0 || a[30:0] == INFINITE)) float_div = NAN;
  endfunction

  function automatic logic float_eq(input logic [31:0] a, input logic [31:0] b);
    float_eq = a == b && a[30:0] <= INFINITE || (a[30:0] | b[30:0]) == 0;
  endfunction

  function automatic logic float_lt(input logic [31:0] a, input logic [31:0] b);
    float_lt = a[31] != b[31] ? a[31] : a[31] ? a > b : a < b;
    if (a[30:0] > INFINITE || b[30:0] > INFINITE || float_eq(a, b)) float_lt = 1'b0;
  endfunction

  function automatic logic [31:0] float_of(input logic is_signed, input logic [63:0] x);
    float_of = rounded(is_signed && x[63], 12'd0, is_signed && x[63] ? -x : x);
  endfunction

  function automatic logic [63:0] integer_of(input logic [31:0] x);
    logic [11:0] power;
    power = exponent(x);
    integer_of = power[11] ? {40'd0, mantissa(x)} >> -power : {40'd0, mantissa(x)} << power;
    if (x[31]) integer_of = -integer_of;
  endfunction
