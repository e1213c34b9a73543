//! Whether the user's code may end the process with success, as sources written for Orcc do at the end of their file.
//!
//! The runtime then holds those sources back until no token is in flight. That only costs time, so doubt means yes.

/// `contents` is C, or else an object or a library.
pub fn may_exit(contents: &[u8], is_source: bool) -> bool {
    let text = String::from_utf8_lossy(contents);
    if !is_source {
        return text.contains("exit\0");
    }
    let is_word = |at: usize| !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
    let calls = text.match_indices("exit").filter(|(at, _)| is_word(*at));
    let statuses =
        calls.filter_map(|(at, name)| text[at + name.len()..].trim_start().strip_prefix('(')?.split_once(')'));
    statuses.map(|(status, _)| status.trim()).any(|status| status != "EXIT_FAILURE" && status.parse().unwrap_or(0) == 0)
}

#[test]
fn only_a_status_that_is_plainly_a_failure_is_passed_over() {
    for source in ["exit(0);", "exit (EXIT_SUCCESS);", "exit(1); exit(status);", "exit(f(1));"] {
        assert!(may_exit(source.as_bytes(), true), "{source}");
    }
    for source in ["exit(1);", "exit( -1 );", "exit(EXIT_FAILURE);", "atexit(close); /* exit early */"] {
        assert!(!may_exit(source.as_bytes(), true), "{source}");
    }
    assert!(may_exit(b"\x7fELF\0fopen\0exit\0", false));
}
