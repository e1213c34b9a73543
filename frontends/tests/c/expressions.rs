//! Expressions and declarations.

use insta::assert_snapshot;

use crate::lower;

#[test]
fn side_effects_need_few_temporaries() {
    let text = "
        int g; int h(int);
        void f(int i, int j, char c, double *p, double *q) {
            i++; c += 1; i *= 0.5; p[i] += 2;
            *p++ = *q--;
            i = j = h(g = i);
            p[0] = q[0] = i, --j;
        }";
    assert_snapshot!(lower(text, ""), @r"
    { i = i + 1 }
    { c = i8(i32(c) + 1) }
    { i = i32(f64(i) * 0.5) }
    { f64[p + (i64(i) * 8)] = f64[p + (i64(i) * 8)] + 2.0 }
    { let t0; t0 = p; p = p + 8; let t1; t1 = q; q = q + -8; f64[t0] = f64[t1] }
    { let t2; t2 = i; @g = t2; j = call h(t2); i = j }
    { let t3; t3 = f64(i); f64[q] = t3; f64[p] = t3; j = j - 1 }
    ");
}

#[test]
fn effects_under_conditions_stay_conditional() {
    let text = "
        void f(int i, int j, int *p) {
            i = p && *p > 0 ? !j : 2;
            i = j || p[i++];
            j && i++;
            i = ({ int a = i, b = j; a < b ? a : b; });
        }";
    assert_snapshot!(lower(text, ""), @r"
    { i = ((p != 0) ? (i32[p] > 0) : 0) ? i32(j == 0) : 2 }
    {
      let t0
      if j != 0
        t0 = 1
      else
        let t1
        t1 = i
        i = i + 1
        t0 = i32[p + (i64(t1) * 4)] != 0
      i = i32(t0)
    }
    {
      if j != 0
        i = i + 1
    }
    { let a; a = i; let b; b = j; let t2; t2 = (a < b) ? a : b; i = t2 }
    ");
}

#[test]
fn extents_are_captured_where_they_are_declared() {
    let text = "
        void f(int n, double a[n][n + 1], void *p) {
            typedef float row[n];
            row (*b)[2] = p;
            n = 0;
            a[n][1] = b[n][1][0] + ((int (*)[n])p)[n][0];
        }";
    assert_snapshot!(lower(text, ""), @r"
    let <length of a[0]>
    <length of a[0]> = i64(n + 1)
    let <length of (*(row *)0)>
    <length of (*(row *)0)> = i64(n)
    let b
    b = p
    { n = 0 }
    { let <length of [0]>; <length of [0]> = i64(n); f64[(a + (i64(n) * (<length of a[0]> * 8))) + 8] = f64(f32[(b + (i64(n) * (2 * (<length of (*(row *)0)> * 4)))) + (1 * (<length of (*(row *)0)> * 4))] + f32(i32[p + (i64(n) * (<length of [0]> * 4))])) }
    ");
}

#[test]
fn an_array_parameter_is_a_pointer() {
    let text = "
        void f(double a[4], double b[][2]) {
            a++;
            **&a = b[1][1];
            __typeof__(a) c = a;
        }";
    assert_snapshot!(lower(text, ""), @r"
    { @a = @a + 8 }
    { f64[ptr[&@a]] = f64[(b + 16) + 8] }
    let c
    c = @a
    ");
}

#[test]
fn library_functions_are_known_unless_redefined() {
    let text = "
        double sin(double), cos(double); float expf(float); long labs(long);
        static double floor(double x) { return x; }
        void f(double x, long n) {
            x = sin(x) + expf(x) + __builtin_fma(x, x, __builtin_huge_val());
            x = cos(floor(x));
            if (__builtin_expect(labs(n) > 1, 0)) n = __builtin_constant_p(n);
        }";
    assert_snapshot!(lower(text, "-fno-builtin-cos"), @r"
    { x = (sin(x) + f64(exp(f32(x)))) + fma(x, x, inf) }
    { let t0; t0 = call floor(x); x = call cos(t0) }
    {
      if ((n < 0) ? -n : n) > 1
        { let t1; opaque(n, t1): the call of `__builtin_constant_p` may have any effect; n = i64(t1) }
    }
    ");
}

#[test]
fn c89_leaves_later_names_to_the_program() {
    let text = "
        double round(double), sqrt(double);
        double f(double x) { return round(sqrt(x)); }";
    assert_snapshot!(lower(text, "-ansi"), @r"
    let t0
    t0 = call round(sqrt(x))
    return t0
    ");
}

#[test]
fn layout_follows_the_flags() {
    let text = "
        struct s { enum { A } e; char c; short x; };
        int f(struct s *p) { return p->e + p->c + p[1].x; }";
    assert_snapshot!(lower(text, "-funsigned-char -fshort-enums -fpack-struct=2"), @"return (i32(u8[p]) + i32(u8[p + 1])) + i32(i16[(p + 4) + 2])");
}

#[test]
fn complex_numbers_are_split_where_c_allows() {
    let text = "
        void f(_Complex float z, _Complex float *p, float x) {
            z += x * *p;
            *p = z * z;
        }";
    assert_snapshot!(lower(text, ""), @r"
    { <__real__ z> = <__real__ z> + (f32[p] * x); <__imag__ z> = <__imag__ z> + (f32[p + 4] * x) }
    { opaque(<__real__ z>, <__imag__ z>, p): a complex product in strict mode without `-fcx-limited-range` cannot be analysed }
    ");
    assert_snapshot!(lower(text, "--fp=relaxed").lines().last().unwrap(), @"{ f32[p] = (<__real__ z> * <__real__ z>) - (<__imag__ z> * <__imag__ z>); f32[p + 4] = (<__real__ z> * <__imag__ z>) + (<__imag__ z> * <__real__ z>) }");
    assert!(lower(&format!("#pragma STDC FP_CONTRACT OFF\n{text}"), "--fp=relaxed").contains("strict mode"));
}

#[test]
fn short_arrays_are_filled() {
    let text = "
        void f(int n) {
            float a[3] = { n, 1 };
            int b[2] = { [1] = n };
        }";
    assert_snapshot!(lower(text, ""), @r"
    let a
    f32[&a] = f32(n)
    f32[&a + 4] = 1.0
    f32[&a + 8] = 0.0
    let b
    opaque(n, b): this initialiser of an array cannot be analysed
    ");
}

#[test]
fn only_the_unusual_access_is_opaque() {
    let text = "
        struct __attribute__((packed)) s { char c; int x; }; struct t { int bits : 3; };
        typedef int loose __attribute__((aligned(1)));
        extern int w __attribute__((weak));
        void f(int n, struct s *s, struct t *t, volatile int *v, _Atomic int *a, loose *l, long double e) {
            n = s->c + s->x;
            n += t->bits;
            n = *v;
            ++*a;
            n = *l;
            n = w;
            n = e;
            t[0] = t[n];
        }";
    assert_snapshot!(lower(text, ""), @r"
    { let t0; opaque(s, t0): a field of a packed structure cannot be analysed; n = i32(i8[s]) + t0 }
    { let t1; opaque(t, t1): a bit-field cannot be analysed; n = n + t1 }
    { let t2; opaque(v, t2): a volatile or atomic access must happen as written; n = t2 }
    { opaque(a): a volatile or atomic access must happen as written }
    { let t3; opaque(l, t3): an access that may be misaligned cannot be analysed; n = t3 }
    { let t4; opaque(w, t4): a variable with an `asm` label or a `weak`, `alias` or `cleanup` attribute cannot be analysed; n = t4 }
    { let t5; opaque(e, t5): a value of type `long double` cannot be analysed; n = t5 }
    { opaque(n, t): a copy of a structure or union cannot be analysed }
    ");
}
