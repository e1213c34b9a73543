//! The printing procedures of StreamBlocks' library, and Orcc's console.

use super::{Exit, Outcome};
use crate::error::Error;
use crate::stream::{self, Stream};
use crate::text::{Text, decimal};

fn print(pieces: &[&[u8]]) {
    stream::print(&pieces.concat());
}

/// As `printf` would, for the conversions of integers without a width. Anything else stays as written.
fn print_formatted(format: Text, values: &[i64]) {
    let (mut line, mut values, mut rest) = (Vec::new(), values.iter(), format.bytes());
    while let Some(&byte) = rest.split_off_first() {
        let Some(&conversion @ (b'%' | b'd' | b'i' | b'u' | b'x' | b'c')) = rest.first().filter(|_| byte == b'%')
        else {
            line.push(byte);
            continue;
        };
        rest = &rest[1..];
        let mut value = || values.next().map_or(0, |&value| value as i32);
        match conversion {
            b'%' => line.push(b'%'),
            b'c' => line.push(value() as u8),
            b'u' => line.extend((value() as u32).to_string().bytes()),
            b'x' => line.extend(format!("{:x}", value()).bytes()),
            _ => line.extend(value().to_string().bytes()),
        }
    }
    stream::print(&line);
}

/// A line of standard input, without its end. If there is none the caller stops.
fn read_line() -> Outcome<Vec<u8>> {
    stream::flush_all();
    let (mut input, mut line, mut byte) = (Stream::standard_input(), Vec::new(), [0]);
    while input.read(&mut byte)? == 1 && byte != *b"\n" {
        line.extend(byte);
    }
    if line.is_empty() && byte != *b"\n" { Err(Exit::Success) } else { Ok(line) }
}

natives! {
    fn print_i(value: i64) { print(&[value.to_string().as_bytes()]) }
    fn print_f(value: f32) { print_d(value.into()) }
    fn print_d(value: f64) { print(&[decimal(value).as_bytes()]) }
    fn print_c(value: i64) { print(&[&[value as u8]]) }
    fn print_s(text: Text) { print(&[text.bytes()]) }
    fn println_i(value: i64) { print(&[value.to_string().as_bytes(), b"\n"]) }
    fn println_f(value: f32) { println_d(value.into()) }
    fn println_d(value: f64) { print(&[decimal(value).as_bytes(), b"\n"]) }
    fn println_s(text: Text) { print(&[text.bytes(), b"\n"]) }
    fn println_s_i(text: Text, value: i64) { print(&[text.bytes(), value.to_string().as_bytes(), b"\n"]) }
    fn printInt(value: i64) { print_i(value) }
    fn printStr(text: Text) { print_s(text) }

    fn dprint(format: Text) { print_formatted(format, &[]) }
    fn dprint1(format: Text, a: i64) { print_formatted(format, &[a]) }
    fn dprint2(format: Text, a: i64, b: i64) { print_formatted(format, &[a, b]) }
    fn dprint3(format: Text, a: i64, b: i64, c: i64) { print_formatted(format, &[a, b, c]) }

    /// Every console is the standard streams.
    fn openConsole() -> i64 { 1 }
    fn closeConsole() -> i64 { 0 }
    fn write(_console: i64, text: Text) { println_s(text) }

    fn read(_caller;) -> Text {
        read_line().map(Text::intern)
    }

    fn readInteger(_caller;) -> i64 {
        let line = String::from_utf8_lossy(&read_line()?).into_owned();
        Ok(line.trim().parse().map_err(|_| Error::Data(format!("expected an integer on standard input, not {line:?}")))?)
    }
}
