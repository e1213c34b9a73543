//! Statements, and which of them are sites.

use insta::assert_snapshot;

use crate::lower;

#[test]
fn loops_have_blocks_only_for_their_jumps() {
    let text = "
        void f(int n, int *p) {
            for (int i = 0; i < n; i++) {
                if (p[i]) continue;
                if (i > 9) break;
            }
            for (; n--;) ;
            do p++; while (--n);
            do { n = 1; } while (0);
        }";
    assert_snapshot!(lower(text, ""), @r"
    {
      let i
      i = 0
      block 1
        while i < n
          block 0
            {
              if i32[p + (i64(i) * 4)] != 0
                exit 0
            }
            {
              if i > 9
                exit 1
            }
          i = i + 1
    }
    {
      while let t0; t0 = n; n = n - 1; t0 != 0
    }
    {
      do while n != 0
        { p = p + 4 }
        n = n - 1
    }
    {
      { n = 1 }
    }
    ");
}

#[test]
fn a_switch_is_nested_blocks() {
    let text = "
        void f(int n) {
            switch (n) {
            case 1: n++;
            default: n++; break;
            case 3 ... 5: return;
            }
        }";
    assert_snapshot!(lower(text, ""), @r"
    {
      block 0
        block 4
          block 2
            block 1
              if n == 1
                exit 1
              if (n >= 3) ? (n <= 5) : 0
                exit 4
              exit 2
            { n = n + 1 }
          { n = n + 1 }
          exit 0
        return
    }
    ");
}

#[test]
fn a_statement_that_is_entered_from_outside_is_no_site() {
    let text = "
        void f(int n) {
            switch (n) while (n) { case 1: n--; }
            goto inside;
            while (n) { inside: n--; }
        }";
    assert_snapshot!(lower(text, ""), @r"
    {
      block 0
        if n == 1
          goto 1
        exit 0
        while n != 0
          label 1
          { n = n - 1 }
    }
    goto 2
    while n != 0
      label 2
      { n = n - 1 }
    ");
}

#[test]
fn sites_are_neighbours_only_if_their_text_is() {
    let text = "
        void f(int n) {
            n++;
            typedef int t;
            n++;
            { static int calls; calls++; }
        }";
    assert_snapshot!(lower(text, ""), @r"
    { n = n + 1 }
    let t0
    { n = n + 1 }
    let t1
    { @calls = @calls + 1 }
    ");
}

#[test]
fn loops_inside_and_beside_opaque_code_are_sites() {
    let text = r#"
        int setjmp(void *);
        void f(int n, void *p, void (*g)(int)) {
            setjmp(p);
            __asm__("" : "+r"(p));
            g(({ while (n) n--; n; }));
        }"#;
    assert_snapshot!(lower(text, ""), @r"
    { opaque(@p) jumps: the call of `setjmp` may have any effect }
    opaque(@p): an `asm` statement cannot be analysed
    {
      opaque(n, g): a call through a pointer cannot be analysed
        {
          while n != 0
            { n = n - 1 }
        }
    }
    ");
}

#[test]
fn the_loops_of_a_faulty_function_say_why_they_are_left() {
    let text = "
        void f(int n) {
            for (;;) for (;;) missing++;
        }";
    assert_snapshot!(lower(text, ""), @r"
    opaque() jumps: the function could not be parsed: use of undeclared identifier 'missing'
      {
        while 1
          opaque() jumps: the function could not be parsed: use of undeclared identifier 'missing'
      }
    ");
}

#[test]
fn attributes_that_change_arithmetic_rule_out_loops() {
    let text = r#"
        __attribute__((optimize("wrapv"))) void f(int n);
        void f(int n) { while (n) n++; }"#;
    assert_snapshot!(lower(text, ""), @r"
    {
      while n != 0
        opaque(): a function with this `optimize` attribute cannot be analysed
        { n = n + 1 }
    }
    ");
}
