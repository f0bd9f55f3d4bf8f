//! Resource quantities in Kubernetes' grammar.

use std::str::FromStr;

use super::{Invalid, quoted};

const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];

/// An amount in base units: bytes, cores or a count. Exact for whole amounts up to 8 PiB.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Quantity(pub f64);

fn multiplier(suffix: &str) -> Option<f64> {
    let power = |table: &[&str]| table.iter().position(|known| *known == suffix).map(|at| at as i32);
    (power(&BINARY).map(|power| 1024_f64.powi(power + 1)))
        .or_else(|| power(&DECIMAL).map(|power| 1000_f64.powi(power - 3)))
        .or_else(|| Some(10_f64.powi(suffix.strip_prefix(['e', 'E'])?.parse().ok()?)))
}

/// With the largest binary suffix that keeps it whole.
impl std::fmt::Display for Quantity {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let scaled = BINARY.iter().rev().filter_map(|suffix| Some((self.0 / multiplier(suffix)?, *suffix)));
        let whole = scaled.into_iter().find(|(amount, _)| *amount >= 1.0 && amount.fract() == 0.0);
        let (amount, suffix) = whole.unwrap_or((self.0, ""));
        write!(out, "{amount}{suffix}")
    }
}

impl serde::Serialize for Quantity {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Quantity {
    pub const MI: f64 = 1024.0 * 1024.0;

    /// Rounded down to whole Mi.
    pub fn as_memory(self) -> String {
        format!("{}Mi", (self.0 / Self::MI + 1e-6).floor())
    }

    /// Rounded down to whole millicores.
    pub fn as_cpu(self) -> String {
        format!("{}m", (self.0 * 1000.0 + 1e-6).floor())
    }
}

impl FromStr for Quantity {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let digits = text.find(|letter: char| !letter.is_ascii_digit() && !"+-.".contains(letter));
        let (number, suffix) = text.split_at(digits.unwrap_or(text.len()));
        let amount = number.parse::<f64>().ok();
        if let Some((amount, multiplier)) = amount.zip(multiplier(suffix)) {
            return Ok(Self(amount * multiplier));
        }
        let unit = suffix.trim().chars().next().map(|letter| letter.to_ascii_uppercase());
        let remedy = match BINARY.iter().find(|binary| amount.is_some() && binary.chars().next() == unit) {
            Some(binary) => format!("Write {number}{binary}."),
            None => "Write it like 512Mi, 2Gi, 250m or 1.5.".to_owned(),
        };
        Err(Invalid::new(format!("{} is not a quantity.", quoted(text)), remedy))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses() {
        for (text, amount) in
            [("1", 1.0), ("250m", 0.25), ("1.5Ki", 1536.0), ("2k", 2e3), ("1e3", 1e3), ("-1M", -1e6)]
        {
            assert_eq!(text.parse(), Ok(Quantity(amount)), "{text}");
        }
        for (text, remedy) in
            [("512MB", "512Mi"), ("1 Gi", "1Gi"), ("1K", "1Ki"), ("1gi", "1Gi"), ("", "like")]
        {
            assert!(text.parse::<Quantity>().unwrap_err().remedy.contains(remedy), "{text}");
        }
    }
}
