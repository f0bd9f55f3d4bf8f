//! Durations in the grammar of Go's `time.ParseDuration`.

use std::fmt;
use std::str::FromStr;

use super::{Invalid, quoted};

const SECOND: i64 = 1_000_000_000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;

/// Nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Duration(pub i64);

impl Duration {
    pub const SECOND: Self = Self(SECOND);
}

fn go_unit(unit: &str) -> Option<i64> {
    Some(match unit {
        "ns" => 1,
        "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
        "ms" => 1_000_000,
        "s" => SECOND,
        "m" => MINUTE,
        "h" => HOUR,
        _ => return None,
    })
}

/// Units that people write and Go refuses. They only serve to give the right spelling.
fn everyday_unit(unit: &str) -> Option<i64> {
    let unit = unit.to_lowercase();
    go_unit(&unit).or(match unit.strip_suffix('s').unwrap_or(&unit) {
        "" | "sec" | "second" => Some(SECOND),
        "min" | "minute" => Some(MINUTE),
        "hr" | "hour" => Some(HOUR),
        "d" | "day" => Some(24 * HOUR),
        "w" | "week" => Some(7 * 24 * HOUR),
        _ => None,
    })
}

fn nanoseconds(text: &str, unit_length: fn(&str) -> Option<i64>) -> Option<i64> {
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let is_numeric = |letter: char| letter.is_ascii_digit() || letter == '.';
    let mut total: i64 = 0;
    loop {
        let (number, tail) = rest.split_at(rest.find(|letter| !is_numeric(letter)).unwrap_or(rest.len()));
        let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
        let unit = unit_length(unit)?;
        let fraction = number.parse::<f64>().ok()?.fract();
        let whole = number
            .split('.')
            .next()
            .filter(|whole| !whole.is_empty())
            .map_or(Ok(0), str::parse::<i64>)
            .ok()?;
        total = total
            .checked_add(whole.checked_mul(unit)?)?
            .checked_add((fraction * unit as f64).round() as i64)?;
        rest = tail;
        if rest.is_empty() {
            return Some(sign * total);
        }
    }
}

impl FromStr for Duration {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        nanoseconds(text, go_unit).map(Self).ok_or_else(|| {
            let remedy = match nanoseconds(&text.replace(' ', ""), everyday_unit) {
                Some(_) if text.parse::<f64>().is_ok() => format!("Add a unit: {text}s for seconds."),
                Some(meant) => format!("Write {}.", Self(meant)),
                None => "Write it like 90s or 1h30m, and below 292 years.".to_owned(),
            };
            Invalid::new(
                format!("{} is not a duration; the units are ns, us, ms, s, m and h.", quoted(text)),
                remedy,
            )
        })
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 <= 0 {
            out.write_str(if self.0 == 0 { "0s" } else { "-" })?;
        }
        let mut rest = self.0.unsigned_abs();
        for unit in ["h", "m", "s", "ms", "us", "ns"] {
            let length = go_unit(unit).map_or(1, i64::unsigned_abs);
            if rest >= length {
                write!(out, "{}{unit}", rest / length)?;
                rest %= length;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses() {
        crate::types::assert_parses::<Duration>(
            &[
                ("0", "0s"),
                ("90s", "1m30s"),
                ("1.5h", "1h30m"),
                ("-.5s", "-500ms"),
                ("+1\u{b5}s", "1us"),
                ("1.s", "1s"),
            ],
            &["", "5", "s", ".s", "1..2s", "1 s", "1S", "1d", "--1s", "1e3s", "9999999h"],
        );
    }

    #[test]
    fn gives_the_right_spelling() {
        for (given, remedy) in
            [("1d1h", "25h"), ("2 weeks", "336h"), ("5min", "5m"), ("30", "30s"), ("10S", "10s")]
        {
            assert!(given.parse::<Duration>().unwrap_err().remedy.contains(remedy), "{given}");
        }
    }
}
