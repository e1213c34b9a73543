//! C++: what is lowered as C is, and what must not be.

use insta::assert_snapshot;
use itertools::Itertools;
use raise_scop::program::{StmtKind, walk};

use crate::{COMPILERS, lower, parse, preprocess, show};

const CXX: &str = "-xc++ -std=c++20";

#[test]
fn calls_name_one_overload_and_pass_references_as_addresses() {
    let text = "
        namespace n { struct M {
            int columns; double *data;
            double &operator()(int i, int j) { return data[i * columns + j]; }
            double operator()(int i, int j) const;
            static void swap(double &, double &);
        }; }
        void f(n::M &a, const n::M *b, double x) {
            a(1, 2) = (*b)(3, 4);
            n::M::swap(x, a.data[0]);
        }";
    let unit = parse(text, CXX);
    let accessor = &unit.program().functions[0];
    assert_eq!((&*accessor.name, accessor.parameters.len(), accessor.inlinable), ("n::M::operator()", 3, true));
    assert_snapshot!(show(&unit), @r"
    { let t0; t0 = call n::M::operator()#2(b, 3, 4); let t1; t1 = t0; let t2; t2 = call n::M::operator()(a, 1, 2); f64[t2] = t1 }
    { call n::M::swap(&@x, ptr[a + 8]) }
    ");
}

#[test]
fn a_variable_is_shared_if_a_reference_or_a_lambda_may_reach_it() {
    let text = "
        void by_value(int, double *); void by_reference(const int &); struct Holder { int &held; };
        void f(int a, int b, int c, int d, int e, int g, int h, int k, double p[]) {
            by_value(++a = b, p); by_reference(a ? c : d);
            int &r = (0, e += a); Holder holder{g};
            [&, &own = h](int a) { return a + k; };
        }";
    let unit = parse(text, CXX);
    let parameters = unit.program().functions[0].parameters.iter().map(|&it| unit.program().variable(it));
    assert_eq!(parameters.filter(|it| it.shared).map(|it| &it.name).join(""), "cdeghk");
}

#[test]
fn only_plain_functions_have_sites() {
    let text = "
        template <class T> void generic(T n) { LOOP }
        template <> void generic(int n) { LOOP }
        template <class T> struct Box { void inside(int n) { LOOP } void outside(int n); };
        template <class T> void Box<T>::outside(int n) { LOOP }
        template struct Box<int>;
        constexpr void constant(int n) { LOOP }
        void abbreviated(auto n) { LOOP }
        void handled(int n) try { LOOP } catch (...) {}
        void closure() { [](int n) { ({ LOOP }); }; }
        class C { C(int n) { LOOP } struct D { static void nested(int n) { LOOP } }; };
        extern \"C\" { void linked(int n) { try { LOOP } catch (...) {} } }";
    let unit = parse(text.replace("LOOP", "while (n) n--;"), CXX);
    let is_nest = |kind: &StmtKind| matches!(kind, StmtKind::Site(body) if matches!(body[0].kind, StmtKind::Loop(_)));
    let functions = unit.program().functions.iter().filter(|it| walk(&it.body).any(|it| is_nest(&it.kind)));
    assert_eq!(functions.map(|it| &it.name).join(" "), "C::D::nested linked");
}

#[test]
fn an_error_in_a_class_rules_out_its_methods_and_no_more() {
    let text = "namespace n { struct S { unknown u; int x; void g() { x++; } }; void h(int n) { n++; } }";
    let inlinable = parse(text, CXX).program().functions.iter().map(|it| it.inlinable).collect_vec();
    assert_eq!(inlinable, [false, true]);
}

#[test]
fn the_standard_library_parses_as_either_compiler_preprocessed_it() {
    let source = "#include <iostream>\n#include <tuple>\n#include <vector>
                  void f(std::vector<float> &v, std::make_index_sequence<2> *) { v[1] = v.size(); }";
    let lowered = COMPILERS.map(|compiler| show(&preprocess(compiler, source, CXX)));
    assert_eq!(lowered[0], lowered[1]);
    assert_snapshot!(lowered[0], @"{ f32[ptr[v] + 4] = f32(u64((i64(ptr[v + 8]) - i64(ptr[v])) / 4)) }");
    let checked = show(&preprocess("gcc", source, "-xc++ -D_GLIBCXX_ASSERTIONS"));
    assert!(checked.contains("std::vector::operator[]"), "{checked}");
}

#[test]
fn the_right_of_an_assignment_comes_first() {
    assert_snapshot!(lower("void f(int *a, int i) { a[i++] = i; }", CXX), @"{ let t0; t0 = i; let t1; t1 = a; let t2; t2 = i; i = i + 1; i32[t1 + (i64(t2) * 4)] = t0 }");
}
