//! The option `host_facts`.

use std::net::IpAddr;

use super::checked::version;
use super::reader::{self, OptionReader, parsed, word};
use crate::document::Value;
use crate::finding::Code;
use crate::suggest;
use crate::types::{CpuList, HostFacts, Invalid, Quantity, quoted};

pub fn read(input: &Value, read: &mut OptionReader<'_>) -> HostFacts {
    let mut facts = HostFacts::default();
    for (key, entry) in input.entries().into_iter().flatten().filter(|(_, entry)| entry.word() != Some("")) {
        let at = entry.at(format!("host_facts.{key}"));
        match key.as_str() {
            "kubernetes_version" => {
                facts.kubernetes_version = version(entry, &at.path, read).map(|given| given.value)
            }
            "kubelet_version" => {
                facts.kubelet_version = version(entry, &at.path, read).map(|given| given.value)
            }
            "joined" => facts.joined = read.accept(&at, reader::boolean(entry)),
            "swap" => facts.swap = read.accept(&at, reader::boolean(entry)),
            "cgroup_version" => {
                let version = reader::choice(entry, ["1", "2"].into_iter());
                facts.cgroup_version = read.accept(&at, version).and_then(|version| version.parse().ok());
            }
            "container_runtime" => facts.container_runtime = read.accept(&at, parsed(entry)),
            "runtime_cgroup_driver" => facts.runtime_cgroup_driver = read.accept(&at, parsed(entry)),
            "runtime_pause_image" => {
                facts.runtime_pause_image = read.accept(&at, word(entry)).map(str::to_owned)
            }
            "runtime_version" => facts.runtime_version = read.accept(&at, parsed(entry)),
            "hostname" => facts.hostname = read.accept(&at, word(entry)).map(str::to_owned),
            "cpus" => facts.cpus = read.accept(&at, numbers(entry, "CPUs")),
            "numa_nodes" => facts.numa_nodes = read.accept(&at, numbers(entry, "NUMA nodes")),
            "memory" => facts.memory = read.accept(&at, memory(entry)),
            "addresses" => facts.addresses = read.accept(&at, addresses(entry)),
            "kubelet_flags" => facts.kubelet_flags = read.accept(&at, flags(entry)),
            "kubelet_config" => facts.kubelet_config = read.accept(&at, config(entry)),
            _ => {
                let help = suggest::among(key, HostFacts::KEYS.into_iter());
                read.report.error(
                    Code::UnknownOption,
                    &at,
                    format!("{} is not a host fact.", quoted(key)),
                    help,
                );
            }
        }
    }
    facts
}

/// A list without 0 is more likely a count, which would pass for one CPU of that number.
fn numbers(input: &Value, what: &str) -> Result<CpuList, Invalid> {
    let list: CpuList = reader::words(&input.unpacked())?.join(",").parse()?;
    match list.0.first() {
        Some(count @ 1..) if list.0.len() == 1 => Err(Invalid::new(
            format!("This takes the list of the {what}, and {count} looks like their count."),
            format!("Write \"{}\".", CpuList((0..*count).collect())),
        )),
        _ => Ok(list),
    }
}

fn memory(input: &Value) -> Result<Quantity, Invalid> {
    let amount: Quantity = parsed(input)?;
    let no_unit = || {
        Invalid::new(
            format!("{} is less memory than any node has.", input.describe()),
            "Give it with its unit, such as 16Gi.",
        )
    };
    if amount.0 >= 16.0 * Quantity::MI { Ok(amount) } else { Err(no_unit()) }
}

/// A flag's value may hold commas, so only a real list is taken.
fn flags(input: &Value) -> Result<Vec<String>, Invalid> {
    serde_json::from_value(input.unpacked().to_json())
        .map_err(|_| Invalid::new("This takes a list of flags.", "Give it as `kubejoin facts` prints it."))
}

fn config(input: &Value) -> Result<serde_json::Value, Invalid> {
    let config = input.unpacked().to_json();
    if !config.is_object() {
        return Err(Invalid::new("This takes a map of fields.", "Give it as `kubejoin facts` prints it."));
    }
    Ok(config)
}

/// `ip address` prints each with the length of its prefix.
fn addresses(input: &Value) -> Result<Vec<IpAddr>, Invalid> {
    let address = |text: &str| {
        let refusal = |_| {
            Invalid::new(
                format!("{} is not an IP address.", quoted(text)),
                "Give a list of the node's addresses.",
            )
        };
        text.split('/').next().unwrap_or(text).parse().map_err(refusal)
    };
    reader::words(&input.unpacked())?.into_iter().map(address).collect()
}
