//! Turns what depends on the machine into plain values: `reserve`, percentages, and subnets in `node_ip`.

use std::net::IpAddr;

use ipnet::IpNet;

use super::Worker;
use crate::catalog::{field, flag};
use crate::finding::{Code, Given, Lacks, Place, Report, listed};
use crate::settings::{Setting, Settings, text_of};
use crate::types::{HostFacts, Quantity, Reserve};

const MEMORY: &str = "memory";

fn need<'a, T>(fact: Option<&'a T>, name: &str, at: &Place, report: &mut Report) -> Option<&'a T> {
    if fact.is_none() {
        let help = format!(
            "Give {name} in host_facts, as `kubejoin facts` prints it. On the node itself, kubejoin finds it."
        );
        report
            .error(Code::MissingOption, at, format!("{at} needs host_facts.{name}."), help)
            .lacks(Lacks::HostFact);
    }
    fact
}

fn came_to(what: &str, value: &str, basis: &str, at: &Place, report: &mut Report) {
    report.note(
        Code::Sized,
        at,
        format!("{what} comes to {value}, from {basis}."),
        "Nothing needs to change. It is worked out from the machine at each run.",
    );
}

fn cpu(
    share: impl Fn(usize) -> Quantity,
    facts: &HostFacts,
    at: &Place,
    report: &mut Report,
) -> Option<[String; 2]> {
    let count = need(facts.cpus.as_ref(), "cpus", at, report)?.0.len();
    Some([share(count).as_cpu(), format!("{count} {}", if count == 1 { "CPU" } else { "CPUs" })])
}

fn memory(
    share: impl Fn(Quantity) -> Quantity,
    facts: &HostFacts,
    at: &Place,
    report: &mut Report,
) -> Option<[String; 2]> {
    let memory = *need(facts.memory.as_ref(), MEMORY, at, report)?;
    Some([share(memory).as_memory(), format!("{} of memory", memory.as_memory())])
}

pub fn percentages(settings: &mut Settings, facts: &HostFacts, report: &mut Report) {
    for (name, key) in [field::KUBE_RESERVED, field::SYSTEM_RESERVED]
        .into_iter()
        .flat_map(|name| [(name, "cpu"), (name, MEMORY)])
    {
        let Some(setting) = settings.get_mut(name) else { continue };
        let (text, at) = (text_of(&setting.value[key]), setting.place_of(key).clone());
        let Some(percent) = text.strip_suffix('%') else { continue };
        let Some(share) =
            percent.trim().parse::<f64>().ok().filter(|percent| (0.0..=100.0).contains(percent))
        else {
            report.error(
                Code::InvalidValue,
                &at,
                format!("{name}.{key} is not a valid percentage."),
                "Give a percentage from 0% to 100%.",
            );
            continue;
        };
        let sized = match key {
            MEMORY => memory(|all| Quantity(all.0 * share / 100.0), facts, &at, report),
            _ => cpu(|count| Quantity(count as f64 * share / 100.0), facts, &at, report),
        };
        if let Some([value, basis]) = sized {
            came_to(&format!("{name}.{key}"), &value, &format!("{text} of {basis}"), &at, report);
            setting.value[key] = value.into();
        }
    }
}

/// Gives whether the memory awaits `maxPods`, which the node or the cluster may set.
pub fn reserve(
    rule: &Given<Reserve>,
    settings: &mut Settings,
    facts: &HostFacts,
    report: &mut Report,
) -> bool {
    let (at, empty) = (&rule.at, || Setting::field(serde_json::json!({}), rule.at.clone()));
    let setting = settings.entry(field::KUBE_RESERVED.to_owned()).or_insert_with(empty);
    let Some(entries) = setting.value.as_object_mut() else { return false };
    let awaits_pods = rule.value == Reserve::PerPod && !entries.contains_key(MEMORY);
    for key in ["cpu", MEMORY].into_iter().filter(|key| !entries.contains_key(*key)).collect::<Vec<_>>() {
        let sized = match key {
            MEMORY if awaits_pods => None,
            MEMORY => memory(Reserve::tiered_memory, facts, at, report),
            _ => cpu(Reserve::cpu, facts, at, report),
        };
        sized
            .iter()
            .for_each(|[value, basis]| came_to(&format!("kubeReserved.{key}"), value, basis, at, report));
        entries.insert(key.to_owned(), sized.map_or("0".to_owned(), |[value, _]| value).into());
        setting.keys_at.insert(key.to_owned(), at.clone());
    }
    awaits_pods
}

impl Worker {
    pub(super) fn with_memory_for_pods(mut self, report: &mut Report) -> Self {
        let pods = self.effective().integer(field::MAX_PODS);
        if let Some(setting) = self.settings.get_mut(field::KUBE_RESERVED) {
            let value = Reserve::memory_for_pods(pods).as_memory();
            came_to(
                "kubeReserved.memory",
                &value,
                &format!("a maxPods of {pods}"),
                setting.place_of(MEMORY),
                report,
            );
            setting.value[MEMORY] = value.into();
        }
        self
    }
}

/// `in_use` is the kubelet's present `--node-ip`. It stays if it fits, so a floating address does not unsettle a node.
pub fn node_addresses(settings: &mut Settings, facts: &HostFacts, in_use: &str, report: &mut Report) {
    let Some(setting) = settings.get_mut(flag::NODE_IP) else { return };
    let (text, at) = (text_of(&setting.value), &setting.at);
    let pick = |part: &str| {
        let Ok(subnet) = part.trim().parse::<IpNet>() else { return part.to_owned() };
        let Some(all) = need(facts.addresses.as_ref(), "addresses", at, report) else {
            return part.to_owned();
        };
        let inside: Vec<&IpAddr> = all.iter().filter(|address| subnet.contains(*address)).collect();
        // 192.0.2.20/24 names an address as well as a subnet.
        let mut preferred = [subnet.addr()].into_iter().chain(in_use.split(',').flat_map(str::parse));
        let preferred =
            preferred.find_map(|wanted: IpAddr| inside.iter().find(|address| ***address == wanted));
        let names = |addresses: Vec<&IpAddr>| {
            Some(listed(addresses.iter().map(ToString::to_string), "and")).filter(|names| !names.is_empty())
        };
        let problem = match (preferred, &inside[..]) {
            (Some(only), _) | (None, [only]) => {
                came_to("node_ip", &only.to_string(), &format!("the subnet {subnet}"), at, report);
                return only.to_string();
            }
            (None, []) => format!(
                "The node has no address in {subnet}. It has {}.",
                names(all.iter().collect()).unwrap_or("none".into())
            ),
            (None, _) => {
                format!("The node has several addresses in {subnet}: {}.", names(inside).unwrap_or_default())
            }
        };
        report
            .error(
                Code::NodeIdentity,
                at,
                problem,
                "Give a subnet that holds exactly one of them, or the address itself.",
            )
            .never_allow();
        part.to_owned()
    };
    setting.value = text.split(',').map(pick).collect::<Vec<_>>().join(",").into();
}
