//! Names and numbers, as the reader sees them.

use itertools::Itertools;
use maud::{Markup, PreEscaped, html};

const UNKNOWN: &str = "–";

/// Spells out the characters that are invisible or would reorder the text around them.
pub fn plain(text: &str) -> String {
    let mut plain = String::new();
    for it in text.chars() {
        let directs =
            matches!(it, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if directs || it.is_control() { plain.extend(it.escape_unicode()) } else { plain.push(it) }
    }
    plain
}

/// A name in HTML, whose direction of writing is its own affair. A line may break after a dot.
pub fn name(text: &str) -> Markup {
    html! {
        bdi {
            @for part in plain(text).split_inclusive('.') { (part) @if part.ends_with('.') { (PreEscaped("<wbr/>")) } }
        }
    }
}

/// At most so many characters of its end, which is where dotted names differ.
pub fn tail(text: &str, most: usize) -> String {
    let text = plain(text);
    match text.chars().count() {
        all if all > most => format!("…{}", text.chars().skip(all + 1 - most).collect::<String>()),
        _ => text,
    }
}

/// The seconds in the unit that suits a time, and its symbol.
pub fn unit(seconds: f64) -> (f64, &'static str) {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    units.into_iter().find(|(size, _)| seconds.abs() >= 0.9995 * size).unwrap_or((1e-9, "ns"))
}

pub fn time(seconds: f64) -> String {
    let (size, symbol) = unit(seconds);
    if seconds == 0.0 { "0".into() } else { measure(seconds / size, &format!("\u{a0}{symbol}")) }
}

pub fn time_if_any(seconds: Option<f64>) -> String {
    time(seconds.unwrap_or(f64::NAN))
}

/// To three figures.
pub fn measure(value: f64, suffix: &str) -> String {
    let decimals = [99.95, 9.995].iter().filter(|&&limit| value.abs() < limit).count();
    if value.is_finite() { format!("{value:.decimals$}{suffix}") } else { UNKNOWN.into() }
}

pub fn percent(share: f64) -> String {
    if share.is_finite() { format!("{:.1}%", 100.0 * share) } else { UNKNOWN.into() }
}

pub fn count(number: u64) -> String {
    number.to_string().as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(",")
}

pub fn count_if_any(number: Option<u64>) -> String {
    number.map_or(UNKNOWN.into(), count)
}

pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

pub fn bytes(bytes: f64) -> String {
    let units = [(1 << 30, "\u{a0}GiB"), (1 << 20, "\u{a0}MiB"), (1 << 10, "\u{a0}KiB")];
    match units.into_iter().find(|&(size, _)| bytes >= f64::from(size)) {
        Some((size, symbol)) => measure(bytes / f64::from(size), symbol),
        None => format!("{:.0}\u{a0}B", bytes.abs()),
    }
}
