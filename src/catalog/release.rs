//! Kubernetes minor releases, and ranges of them.

use std::fmt;

use super::Dated;

/// A minor release of Kubernetes 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(u16);

struct Covered {
    release: Release,
    #[expect(dead_code, reason = "the column is for the manual and for scripts/add-release")]
    binary: Option<&'static str>,
}

const COVERED: &[Covered] = table!(Covered, "releases");

impl Release {
    pub const OLDEST: Self = COVERED[0].release;
    pub const NEWEST: Self = COVERED[COVERED.len() - 1].release;

    pub const fn minor(minor: u16) -> Self {
        Self(minor)
    }

    pub fn previous(self) -> Self {
        Self(self.0.saturating_sub(1))
    }

    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }

    /// Whether what the catalog says of it rests on pre-releases at best. Such a fact refuses nothing.
    pub fn is_provisional(self) -> bool {
        self > Self::NEWEST
    }

    pub fn through(self, last: Self) -> impl Iterator<Item = Self> {
        (self.0..=last.0).map(Self)
    }

    /// How many minors this release is ahead of `other`; negative when it is behind.
    pub fn ahead_of(self, other: Self) -> i32 {
        i32::from(self.0) - i32::from(other.0)
    }
}

impl fmt::Display for Release {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "1.{}", self.0)
    }
}

/// A range of releases. One with no end holds in releases newer than the catalog too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Releases {
    pub first: Release,
    last: Release,
}

const NO_END: Release = Release(u16::MAX);

impl Releases {
    pub const NONE: Self = Self::between(Release(1), Release(0));

    pub const fn between(first: Release, last: Release) -> Self {
        Self { first, last }
    }

    pub const fn from(first: Release) -> Self {
        Self::between(first, NO_END)
    }

    pub fn contains(self, release: Release) -> bool {
        (self.first..=self.last).contains(&release)
    }

    /// The first release after the range.
    pub fn end(self) -> Option<Release> {
        (self.last != NO_END).then(|| Release(self.last.0 + 1))
    }
}

impl fmt::Display for Releases {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.last {
            NO_END => write!(out, "{} and later", self.first),
            last if last == self.first => write!(out, "{last}"),
            last => write!(out, "{} to {last}", self.first),
        }
    }
}

/// Whether a release has a name, and if not, why not.
pub enum Presence<T: 'static> {
    Present(&'static T),
    /// Comes in the given release. The row is its first.
    NotYet(Release, &'static T),
    /// Gone from the given release on. The row is its last.
    Removed(Release, &'static T),
    Unknown,
}

impl<T: Dated> Presence<T> {
    /// Judges the rows of one name, oldest first.
    pub fn among(rows: impl IntoIterator<Item = &'static T>, release: Release) -> Self {
        let mut presence = Self::Unknown;
        for row in rows {
            let releases = row.releases();
            match releases.end() {
                _ if releases.contains(release) => return Self::Present(row),
                Some(end) if end <= release => presence = Self::Removed(end, row),
                _ if matches!(presence, Self::Unknown) => presence = Self::NotYet(releases.first, row),
                _ => {}
            }
        }
        presence
    }

    pub fn is_removed(&self) -> bool {
        matches!(self, Self::Removed(..))
    }

    /// The row nearest to the release, which gives the type of a value that is allowed anyway.
    pub fn row(&self) -> Option<&'static T> {
        match *self {
            Self::Present(row) | Self::NotYet(_, row) | Self::Removed(_, row) => Some(row),
            Self::Unknown => None,
        }
    }
}
