/* Subscripts of unique_ptr, span and valarray. */
// flags: -std=c++20
#include <memory>
#include <span>
#include <valarray>
#include "case.h"

NOINLINE void owned(int n, const std::unique_ptr<double[]> &a, const std::valarray<double> &b, std::unique_ptr<double[]> &c) {
  for (int i = 0; i < n; i++) // raised: gemm; ran
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

NOINLINE void viewed(std::span<const double, 6400> a, std::span<const double> x, std::span<double> y) {
  for (size_t i = 0; i < y.size(); i++) // raised: gemv; ran
    for (size_t j = 0; j < x.size(); j++) y[i] += a[i * x.size() + j] * x[j];
}

int main() {
  size_t n = opaque(80);
  std::unique_ptr<double[]> a(new double[n * n]), c(new double[n * n]());
  std::valarray<double> b(doubles(n * n), n * n);
  memcpy(a.get(), doubles(n * n), n * n * sizeof(double));
  owned(n, a, b, c);
  viewed(std::span<const double, 6400>(a.get(), n * n), {&b[0], n}, {c.get(), n - 1});
  result('d', c.get(), n * n);
}
