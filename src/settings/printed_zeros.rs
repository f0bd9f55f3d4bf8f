//! kubeadm prints each unset duration as a zero. Pasted into a request, those zeros ask for nothing.

use super::{Setting, Settings, is_zero};
use crate::catalog::{Field, FieldKind, KubeletDefault, Release, field};

impl Settings {
    /// Removes the zeros that kubeadm has printed, and gives their names.
    /// `is_whole` says that the fields came as a whole KubeletConfiguration, with its `kind`.
    pub(super) fn take_printed_zeros(&mut self, release: Release, is_whole: bool) -> Vec<String> {
        // Nobody types a period of zero that the kubelet cannot run with, so one of those gives a paste away.
        let is_pasted = self.iter().any(|(name, setting)| {
            is_duration(name, release)
                && is_zero(name, &setting.value)
                && KubeletDefault::replaces_zero(name, release)
                && !KubeletDefault::has_usable_zero(name, release)
        });
        if !is_whole && !is_pasted {
            return Vec::new();
        }
        let is_printed = |name: &String, setting: &mut Setting| {
            if name == field::CONTAINER_RUNTIME_ENDPOINT {
                return setting.value == "";
            }
            let is_always_printed = is_duration(name, release)
                || Field::find(name, release).is_some_and(|field| field.kind == FieldKind::Quantity);
            // A zero with no default behind it, such as a shutdownGracePeriod, takes effect as it is.
            let means_unset = KubeletDefault::find(name, release).map_or(is_whole, |row| row.replaces_zero);
            is_always_printed && means_unset && is_zero(name, &setting.value)
        };
        self.extract_if(.., is_printed).map(|(name, _)| name).collect()
    }
}

fn is_duration(name: &str, release: Release) -> bool {
    Field::find(name, release).is_some_and(|field| {
        matches!(field.kind, FieldKind::Duration | FieldKind::Nanoseconds | FieldKind::DurationOrNanoseconds)
    })
}
