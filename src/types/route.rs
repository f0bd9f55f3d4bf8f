//! The ways by which a node's own settings reach its kubelet.

use std::fmt;

use super::{Invalid, quoted};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// Each field becomes its flag, in kubeadm-flags.env.
    Flags,
    /// kubeadm merges a patch into the node's copy of the cluster's config.
    Patch,
    /// The kubelet merges a file from its `--config-dir`.
    DropIn,
}

impl Route {
    /// The route of this name, or `None` for `auto`.
    pub fn or_auto(name: &str) -> Result<Option<Self>, Invalid> {
        match name.to_ascii_lowercase().replace('-', "_").as_str() {
            "auto" => Ok(None),
            "flags" => Ok(Some(Self::Flags)),
            "patch" => Ok(Some(Self::Patch)),
            "drop_in" => Ok(Some(Self::DropIn)),
            _ => Err(Invalid::new(
                format!("{} is not a route.", quoted(name)),
                "Use auto, flags, patch or drop_in.",
            )),
        }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Flags => "flags",
            Self::Patch => "patch",
            Self::DropIn => "drop_in",
        })
    }
}
