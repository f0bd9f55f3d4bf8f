//! The fields of a KubeletConfiguration.

use super::{Presence, Release, Releases, find, rows};

#[derive(Debug)]
pub struct Field {
    /// Dotted, with `[]` after a list of objects: `reservedMemory[].numaNode`.
    pub path: &'static str,
    pub releases: Releases,
    pub kind: FieldKind,
    /// The values that it, or each of its items, may have. Empty means any.
    pub choices: &'static [&'static str],
}

/// The Go type of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldKind {
    Bool,
    Int32,
    Int64,
    Uint32,
    Float,
    String,
    Duration,
    Nanoseconds,
    DurationOrNanoseconds,
    Quantity,
    Timestamp,
    Object,
    StringList,
    Int32List,
    ObjectList,
    StringMap,
    BoolMap,
    QuantityMap,
    StringListMap,
}

pub static FIELDS: &[Field] = table!(Field, "fields");

struct Lost {
    path: &'static str,
    releases: Releases,
    only_from_drop_in: bool,
}

static LOST: &[Lost] = table!(Lost, "lost_fields");

impl Field {
    pub fn find(path: &str, release: Release) -> Option<&'static Self> {
        find(FIELDS, path, release)
    }

    pub fn presence(path: &str, release: Release) -> Presence<Self> {
        Presence::among(rows(FIELDS, path), release)
    }

    /// The rows, of any release, for the fields directly below `prefix`: empty, or a path and a dot.
    pub fn below(prefix: &str) -> impl Iterator<Item = &'static Self> + Clone {
        FIELDS
            .iter()
            .filter(move |field| field.path.strip_prefix(prefix).is_some_and(|rest| !rest.contains('.')))
    }

    /// Whether the kubelet has the field, but loses its value.
    pub fn is_lost(path: &str, release: Release, is_in_drop_in: bool) -> bool {
        LOST.iter().any(|lost| {
            lost.path == path && lost.releases.contains(release) && (is_in_drop_in || !lost.only_from_drop_in)
        })
    }

    /// The field that the kubelet's source and its log call `name`, where that is another word.
    pub fn with_go_name(name: &str) -> Option<&'static str> {
        name.eq_ignore_ascii_case("ResolverConfig").then_some(super::field::RESOLV_CONF)
    }

    /// The last part of the path.
    pub fn key(&self) -> &'static str {
        self.path.rsplit_once('.').map_or(self.path, |(_, key)| key)
    }
}

impl FieldKind {
    /// The kind of each item, for a list of plain values.
    pub fn item(self) -> Option<Self> {
        match self {
            Self::StringList => Some(Self::String),
            Self::Int32List => Some(Self::Int32),
            _ => None,
        }
    }

    /// The kind of each value, for a map with keys of the user's choosing.
    pub fn entry(self) -> Option<Self> {
        match self {
            Self::StringMap => Some(Self::String),
            Self::BoolMap => Some(Self::Bool),
            Self::QuantityMap => Some(Self::Quantity),
            Self::StringListMap => Some(Self::StringList),
            _ => None,
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Bool => "true or false",
            Self::Int32 => "a 32-bit whole number",
            Self::Int64 => "a whole number",
            Self::Uint32 => "a whole number from 0",
            Self::Float => "a number",
            Self::String => "a string",
            Self::Duration => "a duration such as 90s",
            Self::Nanoseconds | Self::DurationOrNanoseconds => "a duration such as 5s, or nanoseconds",
            Self::Quantity => "a quantity such as 512Mi",
            Self::Timestamp => "a timestamp",
            Self::Object => "a map of fields",
            Self::StringList => "a list of strings",
            Self::Int32List => "a list of whole numbers",
            Self::ObjectList => "a list of maps",
            Self::StringMap => "a map of strings",
            Self::BoolMap => "a map of true or false",
            Self::QuantityMap => "a map of quantities",
            Self::StringListMap => "a map of lists of strings",
        }
    }
}
