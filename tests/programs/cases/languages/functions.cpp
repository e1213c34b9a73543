/* Plain loops in the functions of C++. */
// options: --always
#include "case.h"
#include <algorithm>
#include <array>
#include <cmath>
#include <iostream>
#include <limits>
#include <vector>

#define EACH for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)
#define SUM for (int k = 0; k < n; k++)

constexpr int N = 21;
using Square = double[N][N];
enum class Phase : char { Before, After };

namespace outer {
namespace { double scale = 0.75; }
inline namespace inner {
inline void multiply(int n, const double *a, const double *b, double *c) noexcept {
  EACH SUM c[i * n + j] += scale * a[i * n + k] * b[k * n + j]; // raised: gemm; ran
}
void multiply(const int &n, const Square &a, const Square &b, Square &c) {
  for (std::size_t i = 0; i < N; ++i) { // raised: gemm; ran
    auto &row = c[i];
    for (auto j = 0; j < n; ++j) {
      double &sum = row[j];
      SUM sum += a[i][k] * b[k][j];
    }
  }
}
}
}

extern "C" void shape(int n, const float *x, double *y) {
  using std::exp;
  constexpr double half = 0.5;
  EACH { // loops; ran
    const float v = x[i * n + j];
    bool is_low{v < 0};
    double sum{std::numeric_limits<float>::epsilon()};
    sum += std::sqrt(std::abs(v)) + std::fabs(double(v)) + std::sqrt(j) + (is_low ? half : static_cast<int>(9 * v));
    y[i * n + j] = std::max(sum, 1.5) + std::min(i, N) + std::min<double>(v, exp(half));
  }
}

class Matrix {
  static constexpr double factor = 1.5;
  const int &n;
  double *data;

public:
  Matrix(const int &n) : n(n), data(doubles(n * n)) {}
  ~Matrix() { result('d', data, n * n); }
  void add(const Matrix &a, const Matrix *b) {
    EACH SUM data[i * n + j] += factor * a.data[i * n + k] * b->data[k * n + j]; // raised: gemm; ran
  }
  virtual void apply(const double *x, double *y) const;
};

void Matrix::apply(const double *x, double *y) const {
  EACH y[i] += this->data[i * n + j] * x[j]; // raised: gemv; ran
}

NOINLINE void containers(const std::vector<double> &a, std::array<double, N> &x, std::vector<double> &y) {
  for (std::size_t i = 0; i < N; i++) // raised: gemv; ran
    for (int j = 0; j < N; j++) y[i] += a.data()[i * N + j] * x[j];
  for (std::size_t i = 0; i < N; i++) // loops; ran
    for (std::size_t j = 0; j < y.size(); j++) x[i] += std::max(y[j], a[j]);
}

int main() {
  int n = opaque(N);
  double *a = doubles(n * n), *b = doubles(n * n), *c = doubles(n * n);
  outer::scale = uniform();
  outer::multiply(n, a, b, c);
  outer::multiply(n, *(Square *)a, *(Square *)b, *(Square *)c);
  result('d', c, n * n);
  shape(n, floats(n * n), c);
  Matrix left(n), right(n), product(n);
  product.add(left, &right);
  product.apply(a, c);

  Phase phase = Phase::Before;
  const double *last = a;
  bool ran = false;
  int rounds[] = {1, 2};
  try {
    for (int round : rounds) {
      if (round == 3) std::cerr << "never" << std::endl;
      for (int i = 0; i < n; i++) { // raised: gemm; ran: 2
        phase = Phase::After, last = nullptr, ran = true;
        for (int j = 0; j < n; j++) SUM c[i * n + j] += round * a[i * n + k] * b[k * n + j];
      }
    }
    throw 1;
  } catch (int) {
    int state[] = {int(phase), last == a, ran};
    result('i', state, 3);
  }
  result('d', c, n * n);

  std::vector<double> matrix(a, a + n * n), y(n);
  std::array<double, N> x;
  x.fill(0.5);
  containers(matrix, x, y);
  result('d', y.data(), n);
  result('d', x.data(), n);
}
