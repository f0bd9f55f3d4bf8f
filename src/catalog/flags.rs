//! The kubelet's command-line flags.

use super::{Presence, Release, Releases, find, rows};

#[derive(Debug)]
pub struct Flag {
    pub name: &'static str,
    pub releases: Releases,
    pub syntax: FlagSyntax,
    /// The config field for the same setting. The field may be younger than the flag.
    pub field: Option<&'static str>,
}

/// How a flag's value is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlagSyntax {
    Bool,
    String,
    Int32,
    Int64,
    Uint64,
    Float,
    Duration,
    Ip,
    Quantity,
    /// `a,b`
    List,
    /// `a=1,b=2`
    Pairs,
    /// `a=1`, with the flag repeated for each pair
    OnePair,
    /// `a=true,b=false`
    BoolPairs,
    /// `memory.available<1Gi,nodefs.available<10%`
    Thresholds,
    /// `name:one,name:two`
    Headers,
    /// `key=value:Effect,key:Effect`
    Taints,
    /// `0:memory=1Gi,hugepages-2Mi=4Mi;1:memory=2Gi`
    ReservedMemory,
    /// `pattern=2,other=4`
    Vmodule,
}

pub static FLAGS: &[Flag] = table!(Flag, "flags");

struct Rename {
    old: &'static str,
    new: &'static str,
}

static RENAMES: &[Rename] = table!(Rename, "flag_renames");

struct Successor {
    name: &'static str,
    advice: &'static str,
}

static SUCCESSORS: &[Successor] = table!(Successor, "flag_successors");

impl Flag {
    pub fn find(name: &str, release: Release) -> Option<&'static Self> {
        find(FLAGS, name, release)
    }

    pub fn presence(name: &str, release: Release) -> Presence<Self> {
        Presence::among(rows(FLAGS, name), release)
    }

    /// The flag that carries `field` in `release`, under its newest name.
    pub fn for_field(field: &str, release: Release) -> Option<&'static Self> {
        FLAGS
            .iter()
            .filter(|flag| flag.field == Some(field) && flag.releases.contains(release))
            .min_by_key(|flag| RENAMES.iter().any(|rename| rename.old == flag.name))
    }

    /// The flag that `name` was renamed to or from, if `release` has it.
    pub fn renamed(name: &str, release: Release) -> Option<&'static Self> {
        let rename = RENAMES.iter().find(|rename| rename.old == name || rename.new == name)?;
        Self::find(if rename.old == name { rename.new } else { rename.old }, release)
    }

    /// What to do once this flag is gone.
    pub fn successor(&self) -> Option<&'static str> {
        let covers = |name: &str| name == self.name || name.ends_with('-') && self.name.starts_with(name);
        SUCCESSORS.iter().find(|successor| covers(successor.name)).map(|successor| successor.advice)
    }
}

impl FlagSyntax {
    pub fn is_map(self) -> bool {
        matches!(self, Self::Pairs | Self::OnePair | Self::BoolPairs | Self::Thresholds | Self::Headers)
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Bool => "true or false",
            Self::String => "a string",
            Self::Int32 => "a 32-bit whole number",
            Self::Int64 => "a whole number",
            Self::Uint64 => "a whole number from 0",
            Self::Float => "a number",
            Self::Duration => "a duration such as 90s",
            Self::Ip => "an IP address",
            Self::Quantity => "a quantity such as 512Mi",
            Self::List => "a comma-separated list",
            Self::Pairs => "pairs such as a=1,b=2",
            Self::OnePair => "one key=value pair",
            Self::BoolPairs => "pairs such as A=true,B=false",
            Self::Thresholds => "thresholds such as memory.available<500Mi,nodefs.available<10%",
            Self::Headers => "headers such as a:hello,b:again",
            Self::Taints => "taints such as key=value:NoSchedule",
            Self::ReservedMemory => "reservations such as 0:memory=1Gi;1:memory=2Gi",
            Self::Vmodule => "patterns such as kubelet*=4",
        }
    }
}
