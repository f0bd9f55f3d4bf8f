//! Linux's lists of CPUs, and of NUMA nodes.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use super::{Invalid, quoted};

/// Far above the 8192 CPUs that a kernel can be built for.
const HIGHEST: u32 = 1 << 16;

/// A list such as `0-1,4`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CpuList(pub BTreeSet<u32>);

impl FromStr for CpuList {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let range = |range: &str| {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            Some((first.parse::<u32>().ok()?, last.parse::<u32>().ok()?))
                .filter(|(first, last)| first <= last && *last < HIGHEST)
        };
        let refusal = || {
            Invalid::new(
                format!("{} is not a list of CPUs.", quoted(text)),
                "Write it like 0-1,4, with no spaces.",
            )
        };
        let ranges = text.split(',').map(range).collect::<Option<BTreeSet<_>>>().ok_or_else(refusal)?;
        // Each number is visited once, however often the ranges overlap.
        let mut numbers = BTreeSet::new();
        for (first, last) in ranges {
            numbers.extend(numbers.last().map_or(first, |highest: &u32| first.max(highest + 1))..=last);
        }
        Ok(Self(numbers))
    }
}

impl fmt::Display for CpuList {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let numbers: Vec<u32> = self.0.iter().copied().collect();
        let range = |run: &[u32]| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        };
        out.write_str(
            &numbers.chunk_by(|one, next| one + 1 == *next).map(range).collect::<Vec<_>>().join(","),
        )
    }
}

impl Serialize for CpuList {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[test]
fn parses() {
    super::assert_parses::<CpuList>(&[("4,0-2,1-3,7", "0-4,7")], &["", "1-0", "0, 1", "a", "0-4294967295"]);
}
