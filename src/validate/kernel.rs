//! Settings against the node's swap and cgroup version.

use super::validator::Validator;
use crate::catalog::{Behaviour, field};
use crate::finding::{Code, Place};
use crate::types::HostFacts;

pub fn check(validator: &mut Validator<'_>, facts: &HostFacts) {
    let effective = validator.effective;
    if facts.cgroup_version == Some(2) && !effective.release.has(Behaviour::CgroupV2Supported) {
        let message =
            format!("The node has cgroup v2, on which the kubelet of {} does not start.", effective.release);
        let help = format!(
            "Boot with systemd.unified_cgroup_hierarchy=0, or install a kubelet of {}.",
            Behaviour::CgroupV2Supported.releases()
        );
        validator.report.error(Code::CgroupV2, &Place::option("host_facts.cgroup_version"), message, help);
    }
    let mut refuse = |code, name: &str, fact: &str, message: &str, help: &str| {
        let is_asked = effective.request.contains_key(name);
        if let Some(finding) = validator.refuse(code, &[name], message.to_owned(), help).filter(|_| !is_asked)
        {
            finding.path = format!("host_facts.{fact}");
        }
    };
    if facts.swap == Some(true) && effective.boolean(field::FAIL_SWAP_ON) == Some(true) {
        let message = "The node has swap on, and with failSwapOn true the kubelet does not start.";
        let help = "Set fail_swap_on to false, or run `swapoff -a` and stop what turns it on at boot: /etc/fstab, a .swap unit or zram.";
        refuse(Code::SwapEnabled, field::FAIL_SWAP_ON, "swap", message, help);
    }
    if facts.cgroup_version == Some(1) && effective.boolean(field::FAIL_CGROUP_V1) == Some(true) {
        let message = "The node has cgroup v1, and with failCgroupV1 true the kubelet does not start.";
        let help = "Boot with systemd.unified_cgroup_hierarchy=1, or set failCgroupV1 to false in kubelet_extra_config.";
        refuse(Code::CgroupV1, field::FAIL_CGROUP_V1, "cgroup_version", message, help);
    }
    if facts.cgroup_version == Some(1)
        && effective.release.has(Behaviour::LimitedSwapNeedsCgroupV2)
        && effective.text(field::MEMORY_SWAP_SWAP_BEHAVIOR) == "LimitedSwap"
    {
        let message = "The node has cgroup v1, and LimitedSwap needs cgroup v2.";
        refuse(
            Code::CgroupV1,
            field::MEMORY_SWAP_SWAP_BEHAVIOR,
            "cgroup_version",
            message,
            "Remove it, or move the node to cgroup v2.",
        );
    }
    if facts.cgroup_version == Some(1) && effective.boolean(field::SINGLE_PROCESS_OOM_KILL) == Some(false) {
        let message = "The node has cgroup v1, where the kubelet refuses singleProcessOOMKill: false.";
        refuse(
            Code::CgroupV1,
            field::SINGLE_PROCESS_OOM_KILL,
            "cgroup_version",
            message,
            "Remove it, or move the node to cgroup v2.",
        );
    }
}
