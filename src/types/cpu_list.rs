//! Linux CPU lists.

use std::str::FromStr;

use super::{Invalid, quoted};

/// A list such as `0-1,4`.
pub struct CpuList;

impl FromStr for CpuList {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let is_range = |range: &str| {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            matches!((first.parse::<u32>(), last.parse::<u32>()), (Ok(first), Ok(last)) if first <= last)
        };
        if text.split(',').all(is_range) {
            return Ok(Self);
        }
        Err(Invalid::new(
            format!("{} is not a list of CPUs.", quoted(text)),
            "Write it like 0-1,4, with no spaces.",
        ))
    }
}
