//! What a node is made of, as data: its files, its membership and its kubelet. Nothing here does I/O.

pub mod cgroups;
pub mod credential_providers;
mod files;
pub mod hardware;
mod join_file;
mod kubeconfig;
mod kubelet;
mod membership;
mod moment;
pub mod paths;
mod seen;
mod snapshot;
pub mod swap;
pub mod sysctl;
mod unit_state;
pub mod yaml_edit;

pub use cgroups::cgroup_version;
pub use files::{FileKind, Files, Metadata};
pub use join_file::{BANNER, JoinFile, is_written_by_kubejoin};
pub use kubeconfig::Kubeconfig;
pub use kubelet::{ConfigFile, FLAGS_VARIABLE, KUBELET, Kubelet, drop_ins, patches};
pub use membership::{Credentials, JoinState, Membership};
pub use moment::Moment;
pub use seen::{FileError, Seen};
pub use snapshot::{PlannedFiles, Snapshot};
pub use unit_state::{UNIT_PROPERTIES, UnitState};
