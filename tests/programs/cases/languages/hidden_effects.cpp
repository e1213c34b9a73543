/* C++ that looks like a plain loop, and is not. */
// options: --always
// flags: -std=c++20
#include "case.h"
#include <map>
#include <tuple>

#define EACH for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)

int events;
struct Counted { ~Counted() { events++; } };
struct Number { double value; Number &operator+=(double x) { value -= x; return *this; } };
struct Padding { double unused = 7; };
struct Base { double factor = 2; virtual double get() const { return 1; } };
struct Other { double shift = 3; };
struct Derived : Base, Padding, Other {
  double get() const override { return 5; }
  void shifted(int n, double *c) { EACH c[i * n + j] += shift; } // left: unsupported
};
template <int N> struct Table { static inline double value = N; };
template <class T> void generic(int n, T *c) { EACH c[i * n + j] += 1; }
constexpr int constant(int n) { int a[16] = {}; EACH a[i * n + j] = i + j; return a[15]; }
static_assert(constant(4) == 6);
namespace { double y1 = 4; void bessel_namesake(int n, double *c) { EACH c[i * n + j] += y1; } } // left: unsupported
NOINLINE int &identity(int &x) { return x; }

int main() {
  int n = opaque(9);
  double *c = doubles(n * n);
  Number *numbers = (Number *)doubles(n * n);
  Derived derived, *pointer = &derived;
  Base *base = pointer;
  float *bits = floats(n * n);
  EACH { Counted counted; c[i * n + j] += 1; } // left: unsupported
  EACH numbers[i * n + j] += 1.0; // left: call
  EACH c[i * n + j] += base->get(); // left: call
  EACH c[i * n + j] += pointer->shift; // left: unsupported
  EACH c[i * n + j] += static_cast<Other *>(pointer)->shift; // left: unsupported
  EACH c[i * n + j] += reinterpret_cast<unsigned &>(bits[j]) >> 30; // left: unsupported
  EACH c[i * n + j] += Table<1>::value - Table<2>::value; // left: unsupported
  EACH { static int first = ++events; c[i * n + j] += first; }
  EACH { if (events++; j > 2) c[i * n + j] += 1; } // left: unsupported
  EACH { auto [x, y] = std::make_tuple(events++, 1); c[i * n + j] += 1; } // left: unsupported
  derived.shifted(n, c);
  generic(n, c);
  bessel_namesake(n, c);
  [&] { EACH c[i * n + j] *= 2; }();
  std::map<int, int> map;
  map[1] = 2;

  /* Each of these is read afterwards, though not by name. */
  int captured = 0, bound = 0, viewed = 0, passed = 0;
  auto peek = [&] { return captured; };
  int &reference = (Counted(), bound), &returned = identity(passed);
  const int &view = viewed;
  EACH { // loops; ran
    captured += i, bound += j, viewed += i + j, passed += 1;
    c[i * n + j] += 1;
  }
  int seen[] = {peek(), reference, view, returned, events};
  result('i', seen, 5);

  int *order = ints(n * n, 0, 0);
  EACH { int at = i * n + j; order[at++] = at; } // loops; ran
  result('i', order, n * n);
  result('d', c, n * n);
  result('d', numbers, n * n);
}
