//! Pragmas, with and without OpenMP.

use insta::assert_snapshot;

use crate::lower;

#[test]
fn openmp_is_ignored_without_its_flag() {
    let text = "
        void f(int n, int i) {
        #pragma omp parallel for collapse(2)
            for (i = 0; i < n; i++) while (n) ;
        }";
    assert_snapshot!(lower(text, ""), @r"
    {
      i = 0
      while i < n
        { while n != 0 }
        i = i + 1
    }
    ");
}

#[test]
fn a_parallel_loop_runs_serially_on_copies() {
    let text = "
        void f(int n, int i, int j, int k, float s) {
        #pragma omp parallel for collapse(2) firstprivate(k) reduction(+ : s) num_threads(n)
            for (i = 0; i < 4; i++)
                for (j = 0; j < 4; j++) s += k;
        }";
    assert_snapshot!(lower(text, "-fopenmp"), @r"
    {
      let t0
      t0 = n
      let i'
      let j'
      let s'
      s' = 0.0
      let k'
      k' = k
      i' = 0
      while i' < 4
        j' = 0
        while j' < 4
          { s' = s' + f32(k') }
          j' = j' + 1
        i' = i' + 1
      s = s + s'
    }
    ");
}

#[test]
fn other_constructs_are_opaque_around_their_sites() {
    let text = "
        void f(int n, int m, int *p) {
        #pragma omp parallel num_threads(m)
            {
        #pragma omp for
                for (int i = 0; i < n; i++) p[i]++;
        #pragma omp atomic
                n++;
        #pragma omp barrier
            }
        }";
    assert_snapshot!(lower(text, "-fopenmp"), @r"
    opaque(n, m, p): `#pragma omp parallel` applies to this code
      {
        opaque(n, p): `#pragma omp for` applies to this code
          let i
          i = 0
          while i < n
            { i32[p + (i64(i) * 4)] = i32[p + (i64(i) * 4)] + 1 }
            i = i + 1
        opaque(n): `#pragma omp atomic` applies to this code
          n = n + 1
        opaque(): `#pragma omp barrier` applies to this code
      }
    ");
}

#[test]
fn clauses_that_cannot_be_expressed_are_opaque() {
    let text = "
        void f(int n, int last) {
        #pragma omp parallel for lastprivate(last) default(none)
            for (int i = 0; i < 4; i++) last = i;
        }";
    assert_snapshot!(lower(text, "-fopenmp"), @r"
    opaque(last): `#pragma omp parallel for` applies to this code
      let i
      i = 0
      while i < 4
        last = i
        i = i + 1
    ");
}

#[test]
fn raise_off_lasts_until_on_or_the_end_of_the_function() {
    let text = "
        void g(void) {
        #pragma raise off
        }
        void f(int n) {
            while (n) ;
        #pragma raise off
            while (n) n--;
        #pragma raise on
            while (n) ;
        }";
    assert_snapshot!(lower(text, ""), @r"
    { while n != 0 }
    {
      while n != 0
        opaque(): `#pragma raise off` applies to this code
        n = n - 1
    }
    { while n != 0 }
    ");
}
