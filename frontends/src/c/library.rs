//! Small functions of the C library and of the compiler, in C, for a whole program that does not define them.

/// Such a function has this before its name.
pub const PREFIX: &str = "__raise_library_";

/// Each one's result type, name, and the rest of its definition.
const FUNCTIONS: [(&str, &str, &str); 12] = [
    ("unsigned long", "strlen", "(const char *s) { unsigned long n = 0; while (s[n]) n++; return n; }"),
    ("char *", "strcpy", "(char *to, const char *s) { char *at = to; while ((*at++ = *s++)); return to; }"),
    ("char *", "strchr", "(char *s, int c) { for (; *s != (char)c; s++) if (!*s) return 0; return s; }"),
    ("int", "strcmp", "(unsigned char *a, unsigned char *b) { while (*a && *a == *b) a++, b++; return *a - *b; }"),
    (
        "int",
        "strncmp",
        "(unsigned char *a, unsigned char *b, unsigned long n) \
         { for (; n; n--, a++, b++) if (!*a || *a != *b) return *a - *b; return 0; }",
    ),
    (
        "int",
        "memcmp",
        "(unsigned char *a, unsigned char *b, unsigned long n) \
         { for (; n; n--, a++, b++) if (*a != *b) return *a - *b; return 0; }",
    ),
    ("int", "popcount", "(unsigned x) { int n = 0; for (; x; x &= x - 1) n++; return n; }"),
    ("int", "popcountll", "(unsigned long x) { int n = 0; for (; x; x &= x - 1) n++; return n; }"),
    ("int", "clz", "(unsigned x) { int n = 32; for (; x; x >>= 1) n--; return n; }"),
    ("int", "clzll", "(unsigned long x) { int n = 64; for (; x; x >>= 1) n--; return n; }"),
    ("int", "ctz", "(unsigned x) { int n = 32; for (; x; x <<= 1) n--; return n; }"),
    ("int", "ctzll", "(unsigned long x) { int n = 64; for (; x; x <<= 1) n--; return n; }"),
];

/// The function here that serves a call of this name.
pub fn name_for(called: &str) -> Option<String> {
    let plain = called.trim_start_matches("__builtin_");
    let is_known =
        |&(_, name, _): &(&str, &str, &str)| name == plain && (plain != called || !name.starts_with(['p', 'c']));
    FUNCTIONS.iter().any(is_known).then(|| format!("{PREFIX}{plain}"))
}

pub fn definitions() -> String {
    let define = |(result, name, rest)| format!("# 1 \"<{name}>\"\nstatic {result} {PREFIX}{name}{rest}\n");
    format!("\n{}", FUNCTIONS.map(define).concat())
}
