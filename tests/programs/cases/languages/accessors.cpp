/* Calls of overloads, accessors and operators that the file defines. */
// options: --always
#include "case.h"
#include <cassert>
#include <vector>

#define EACH for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)
#define SUM for (int k = 0; k < n; k++)

class Matrix {
  int columns;
  std::vector<double> values;
  constexpr static int index(int i, int j, int stride) { return i * stride + j; }

public:
  explicit Matrix(int n) : columns(n), values(n * n) { for (double &value : values) value = uniform(); }
  ~Matrix() { result('d', values.data(), values.size()); }
  double &operator()(int i, int j) { return values[index(i, j, columns)]; }
  double operator()(int i, int j) const { return values[index(i, j, columns)]; }
  double *operator[](int i) { return &values[i * columns]; }
  const double &at(int i, int j) const { assert(j < columns); return values[i * columns + j]; }
};

static double weigh(int x) { return x; }
static double weigh(double x) { return 2 * x; }
namespace other { static double weigh(double x) { return 3 * x; } }
static void add_to(double &sum, double term) { sum += term; }

NOINLINE void multiply(int n, const Matrix &a, const Matrix &b, Matrix &c) {
  EACH SUM c(i, j) += a(i, k) * b(k, j); // raised: gemm; ran
  EACH SUM c[i][j] = c[i][j] + a.at(i, k) * b.at(j, k); // raised: gemm; ran
  EACH SUM add_to(c(i, j), a(k, i) * b(k, j)); // raised: gemm; ran
  EACH c(i, j) += weigh(i) + weigh(a(i, j)) + other::weigh(j); // loops; ran
}

int main() {
  int n = opaque(27);
  Matrix a(n), b(n), c(n);
  multiply(n, a, b, c);
}
