//! When a node can have two addresses.

use super::gates::needs_gate;
use super::validator::Validator;
use crate::catalog::{Behaviour, Gate, Presence, flag, gate};
use crate::finding::Code;

pub fn check(validator: &mut Validator<'_>) {
    validator.apply(&[(&[flag::NODE_IP], dual_stack)]);
}

fn dual_stack(validator: &mut Validator<'_>) {
    const WHAT: &str = "A second node address";
    let effective = validator.effective;
    let names @ [addresses, provider] = [flag::NODE_IP, flag::CLOUD_PROVIDER];
    if !effective.text(addresses).trim_matches(',').contains(',') {
        return;
    }
    let cloud_gate = Gate::presence(gate::CLOUD_DUAL_STACK_NODE_IPS, effective.release);
    if !effective.release.has(Behaviour::DualStackNodeIp) {
        let since = Behaviour::DualStackNodeIp.releases().first;
        validator.refuse(
            Code::InvalidValue,
            &[addresses],
            format!("The kubelet takes two node addresses from {since}."),
            "Give one address.",
        );
    } else if !effective.gate(gate::IPV6_DUAL_STACK) {
        needs_gate(validator, addresses, WHAT, gate::IPV6_DUAL_STACK);
    } else if effective.is_set(provider)
        && (effective.text(provider) != "external" || matches!(cloud_gate, Presence::NotYet(..)))
    {
        validator.incompatible(
            &names,
            format!("In {} this cloud provider takes only one node address.", effective.release),
            "Give one address.",
        );
    } else if effective.is_set(provider) && !effective.gate(gate::CLOUD_DUAL_STACK_NODE_IPS) {
        needs_gate(validator, addresses, WHAT, gate::CLOUD_DUAL_STACK_NODE_IPS);
    }
}
