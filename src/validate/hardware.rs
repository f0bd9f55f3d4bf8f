//! Settings against the machine's CPUs, memory, disk and NUMA nodes.

use super::validator::Validator;
use crate::catalog::{Behaviour, field, flag};
use crate::finding::Code;
use crate::settings::{Effective, text_of};
use crate::types::{CpuList, HostFacts, Quantity};

const RESERVED: [&str; 2] = [field::KUBE_RESERVED, field::SYSTEM_RESERVED];

pub fn check(validator: &mut Validator<'_>, facts: &HostFacts) {
    facts.memory.into_iter().for_each(|memory| capacity(validator, ("memory", "memory.available"), memory));
    facts.cpus.iter().for_each(|online| cpus(validator, online));
    facts.numa_nodes.iter().for_each(|nodes| numa(validator, nodes));
}

/// The hard eviction threshold, as far as it counts against Allocatable.
pub fn threshold(effective: Effective<'_>, signal: &str, capacity: Quantity) -> f64 {
    match effective.boolean(flag::EXPERIMENTAL_ALLOCATABLE_IGNORE_EVICTION) {
        Some(true) => 0.0,
        _ => effective.kept_free(signal, capacity),
    }
}

/// What the reservations and the hard threshold leave of memory or of storage.
pub fn left_for_pods(effective: Effective<'_>, resource: &str, signal: &str, capacity: Quantity) -> f64 {
    capacity.0 - effective.reserved(resource) - threshold(effective, signal, capacity)
}

/// The kubelet exits when more is kept from pods than there is. Exactly as much passes.
pub fn capacity(validator: &mut Validator<'_>, (resource, signal): (&str, &str), capacity: Quantity) {
    let reserved = validator.effective.reserved(resource);
    let kept_free = threshold(validator.effective, signal, capacity);
    if reserved + kept_free > capacity.0 {
        let [reserved, kept_free, excess] =
            [reserved, kept_free, reserved + kept_free - capacity.0].map(Quantity);
        let message = format!(
            "kubeReserved and systemReserved reserve {reserved} of {resource}, and evictionHard keeps {kept_free} free. The machine has only {capacity}."
        );
        let help = format!(
            "Reserve at least {excess} less, and far less if pods are to fit. `reserve` or a percentage follows the machine's size."
        );
        validator.refuse(
            Code::ExceedsMachine,
            &[RESERVED[0], RESERVED[1], field::EVICTION_HARD],
            message,
            &help,
        );
    }
}

fn cpus(validator: &mut Validator<'_>, online: &CpuList) {
    let effective = validator.effective;
    let count = online.0.len();
    if let Ok(reserved) = effective.text(field::RESERVED_SYSTEM_CPUS).parse::<CpuList>() {
        let by_count = effective.release.has(Behaviour::ReservedCpusJudgedByCount);
        let is_missing = |cpu: &u32| if by_count { *cpu as usize >= count } else { !online.0.contains(cpu) };
        let missing = CpuList(reserved.0.into_iter().filter(is_missing).collect());
        if !missing.0.is_empty() {
            let message =
                format!("reservedSystemCPUs names {missing}, and the CPUs that are online are {online}.");
            let help = if by_count {
                format!("In {} each must be below their count, {count}.", effective.release)
            } else {
                "Name only CPUs that are online.".into()
            };
            validator.refuse(Code::ExceedsMachine, &[field::RESERVED_SYSTEM_CPUS], message, &help);
        }
    } else if (effective.reserved_cpu() * 1000.0).round() > count as f64 * 1000.0 {
        let message = format!(
            "kubeReserved and systemReserved reserve {} of cpu, and the machine has only {count} CPUs.",
            Quantity(effective.reserved_cpu()).as_cpu()
        );
        validator.refuse(
            Code::ExceedsMachine,
            &RESERVED,
            message,
            "Reserve less. `reserve` or a percentage follows the machine's size.",
        );
    }
}

fn numa(validator: &mut Validator<'_>, nodes: &CpuList) {
    const OPTION: &str = "max-allowable-numa-nodes";
    let effective = validator.effective;
    let count = nodes.0.len();
    let most = text_of(&effective.get(field::TOPOLOGY_MANAGER_POLICY_OPTIONS)[OPTION]).parse().unwrap_or(8);
    if count > most && !["", "none"].contains(&effective.text(field::TOPOLOGY_MANAGER_POLICY).as_str()) {
        let message = format!(
            "The machine has {count} NUMA nodes, and a topologyManagerPolicy works with at most {most}."
        );
        let help = format!(
            "Use the policy none, or on a release that has it set {OPTION} to {count} in topologyManagerPolicyOptions."
        );
        validator.refuse(Code::ExceedsMachine, &[field::TOPOLOGY_MANAGER_POLICY], message, &help);
    }
    if effective.is_given(field::RESERVED_MEMORY) && effective.text(field::MEMORY_MANAGER_POLICY) == "Static"
    {
        for item in effective.get(field::RESERVED_MEMORY).as_array().into_iter().flatten() {
            let node = item["numaNode"].as_i64().unwrap_or(0);
            if u32::try_from(node).is_ok_and(|node| !nodes.0.contains(&node)) {
                let message =
                    format!("reservedMemory names NUMA node {node}, and the machine's are {nodes}.");
                validator.refuse(
                    Code::ExceedsMachine,
                    &[field::RESERVED_MEMORY],
                    message,
                    "Name only NUMA nodes that exist.",
                );
            }
        }
    }
}
