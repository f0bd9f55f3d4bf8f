//! Tables of what `apply` and `rollback` do on a node, one for each subject. [`Case`] describes a row.

mod case;
mod changes;
mod join_file;
mod kubelet_unit;
mod machine;
mod membership;
mod others_settings;
mod record;
mod removed_settings;
mod systemd;

pub use case::Case;

const MAX_PODS: &str = "CONFIG: {maxPods: 57}";
/// A drop-in of the kubelet's unit that sorts after kubeadm's.
const SITE_UNIT: &str = "/etc/systemd/system/kubelet.service.d/20-site.conf";

/// Makes a test of each module's `cases()`.
macro_rules! tables {
    ($($table:ident),*) => {
        pub fn all() -> Vec<Case> {
            [$($table::cases()),*].into_iter().flatten().collect()
        }

        $(#[test]
        fn $table() {
            case::run_all(&$table::cases());
        })*
    };
}

tables!(
    changes,
    join_file,
    kubelet_unit,
    machine,
    membership,
    others_settings,
    record,
    removed_settings,
    systemd
);
