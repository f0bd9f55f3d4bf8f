//! The version of a container runtime, and what the catalog says of it.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use super::{Invalid, Runtime, quoted};
use crate::catalog::{RUNTIME_SPANS, Release, RuntimeSpan, RuntimeTrait};

/// Major, minor and patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RuntimeVersion(pub [u32; 3]);

impl Runtime {
    pub fn has(self, name: RuntimeTrait, version: RuntimeVersion) -> bool {
        self.ranges(name).any(|(first, end)| first <= version && end.is_none_or(|end| version < end))
    }

    /// The first version of the newest line that has a trait.
    pub fn last_gained(self, name: RuntimeTrait) -> Option<RuntimeVersion> {
        self.ranges(name).last().map(|(first, _)| first)
    }

    /// What a kubelet needs and this version does not have.
    pub fn lacks_for(self, kubelet: Release, version: RuntimeVersion) -> Option<RuntimeTrait> {
        let needed = self.spans().filter(|span| span.needed_by.contains(kubelet));
        needed.map(|span| span.name).find(|name| !self.has(*name, version))
    }

    fn spans(self) -> impl Iterator<Item = &'static RuntimeSpan> {
        let runtime = self.to_string();
        RUNTIME_SPANS.iter().filter(move |span| span.runtime == runtime)
    }

    fn ranges(self, name: RuntimeTrait) -> impl Iterator<Item = (RuntimeVersion, Option<RuntimeVersion>)> {
        let ranges = self.spans().filter(move |span| span.name == name).flat_map(RuntimeSpan::ranges);
        ranges.filter_map(|(first, end)| Some((first.parse().ok()?, end.map(str::parse).transpose().ok()?)))
    }
}

/// From a package's version, or a line such as `containerd PACKAGE v1.7.27 REVISION`.
impl FromStr for RuntimeVersion {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let version = text.split_whitespace().find_map(|word| {
            let after_epoch = word.rsplit(':').next()?.trim_start_matches('v');
            let end = after_epoch.find(|letter: char| !letter.is_ascii_digit() && letter != '.');
            let mut numbers =
                after_epoch[..end.unwrap_or(after_epoch.len())].split('.').map(|part| part.parse().ok());
            Some(Self([numbers.next()??, numbers.next()??, numbers.next().flatten().unwrap_or(0)]))
        });
        version.ok_or_else(|| {
            Invalid::new(format!("{} is not a version.", quoted(text)), "Write it like \"1.7.24\".")
        })
    }
}

impl fmt::Display for RuntimeVersion {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.0.map(|number| number.to_string()).join("."))
    }
}

impl Serialize for RuntimeVersion {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[test]
fn every_range_of_the_catalog_is_read() {
    for span in RUNTIME_SPANS {
        let runtime: Runtime = span.runtime.parse().unwrap();
        assert_eq!(runtime.ranges(span.name).count(), span.ranges().count(), "{runtime} {:?}", span.name);
    }
}

#[test]
fn parses() {
    let line = "containerd github.com/containerd/containerd/v2 v2.1.9+unknown abc";
    super::assert_parses::<RuntimeVersion>(
        &[(line, "2.1.9"), ("5:27.3.1-1~debian", "27.3.1"), ("2.0", "2.0.0")],
        &["2", "latest"],
    );
}
