//! What /proc and /sys say of a running machine. Reading them opens no socket, as asking netlink would.

use std::net::{IpAddr, Ipv6Addr};

use crate::files::{FileError, Files, Seen};
use crate::types::{CpuList, Quantity};

pub const HOST_NAME: &str = "/proc/sys/kernel/hostname";
pub const ONLINE_CPUS: &str = "/sys/devices/system/cpu/online";
pub const NUMA_NODES: &str = "/sys/devices/system/node/online";
const MEMINFO: &str = "/proc/meminfo";

/// A tree without /proc/sys is an image, and says nothing of the machine that will run it.
pub fn is_running(files: &dyn Files) -> Result<bool, FileError> {
    files.is_folder("/proc/sys")
}

pub fn one_line(files: &dyn Files, path: &str) -> Seen<String> {
    files.lossy_text(path).map(|text| text.trim().to_owned())
}

/// As the kubelet reports it. Empty if the machine has none.
pub fn machine_id(files: &dyn Files) -> Result<String, FileError> {
    for path in ["/etc/machine-id", "/var/lib/dbus/machine-id"] {
        if let Some(id) = files.lossy_text(path).known()? {
            return Ok(id.trim().to_owned());
        }
    }
    Ok(String::new())
}

pub fn list(files: &dyn Files, path: &str) -> Seen<CpuList> {
    one_line(files, path)
        .parsed(|text| text.parse().map_err(|_| FileError::content(path, 1, "this is not a list of numbers")))
}

pub fn memory(files: &dyn Files) -> Seen<Quantity> {
    let missing = || FileError::content(MEMINFO, 1, "there is no MemTotal");
    files
        .lossy_text(MEMINFO)
        .parsed(|text| Ok(Quantity(figure(&text, "MemTotal:").ok_or_else(missing)? * 1024.0)))
}

/// The memory that is set aside as huge pages. Older kernels count only those of the default size.
pub fn huge_pages(files: &dyn Files) -> Seen<Quantity> {
    files.lossy_text(MEMINFO).map(|text| {
        let of_default_size = || Some(figure(&text, "HugePages_Total:")? * figure(&text, "Hugepagesize:")?);
        Quantity(figure(&text, "Hugetlb:").into_iter().chain(of_default_size()).fold(0.0, f64::max) * 1024.0)
    })
}

/// All that one NUMA node has of `memory`, or of huge pages such as `hugepages-2Mi`.
pub fn numa_memory(files: &dyn Files, node: &str, resource: &str) -> Seen<Quantity> {
    let folder = format!("/sys/devices/system/node/node{node}");
    let missing = || FileError::content(&folder, 1, "it does not tell its size");
    match resource.strip_prefix("hugepages-").and_then(|size| size.parse::<Quantity>().ok()) {
        Some(page) => {
            one_line(files, &format!("{folder}/hugepages/hugepages-{}kB/nr_hugepages", page.0 / 1024.0))
                .parsed(|count| Ok(Quantity(count.parse::<f64>().map_err(|_| missing())? * page.0)))
        }
        None => files.lossy_text(&format!("{folder}/meminfo")).parsed(|text| {
            Ok(Quantity(figure(&text, &format!("Node {node} MemTotal:")).ok_or_else(missing)? * 1024.0))
        }),
    }
}

/// The memory in use as the kubelet counts it, which is all but the file cache that has not been read lately.
pub fn working_set(files: &dyn Files) -> Result<Option<f64>, FileError> {
    let Some(text) = files.lossy_text(MEMINFO).known()? else { return Ok(None) };
    let parts = ["Active(anon):", "Inactive(anon):", "Active(file):", "Unevictable:"];
    Ok(parts.iter().map(|name| Some(figure(&text, name)? * 1024.0)).sum())
}

/// The same, for all pods together.
pub fn working_set_of_pods(files: &dyn Files) -> Result<Option<f64>, FileError> {
    let versions = [
        ("/sys/fs/cgroup", "memory.current", "inactive_file "),
        ("/sys/fs/cgroup/memory", "memory.usage_in_bytes", "total_inactive_file "),
    ];
    for (mount, usage, cache) in versions {
        for group in ["kubepods.slice", "kubepods"] {
            let Some(used) = one_line(files, &format!("{mount}/{group}/{usage}")).known()? else { continue };
            let counters =
                files.lossy_text(&format!("{mount}/{group}/memory.stat")).known()?.unwrap_or_default();
            return Ok(used.parse::<f64>().ok().map(|used| used - figure(&counters, cache).unwrap_or(0.0)));
        }
    }
    Ok(None)
}

fn figure(meminfo: &str, name: &str) -> Option<f64> {
    meminfo.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok())
}

/// Those that a node could be reached at: no loopback, link-local or temporary ones.
pub fn addresses(files: &dyn Files) -> Result<Option<Vec<IpAddr>>, FileError> {
    const TEMPORARY: u32 = 0x01;
    let Some(routes) = files.lossy_text("/proc/net/fib_trie").known()? else { return Ok(None) };
    let (mut found, mut last) = (Vec::<IpAddr>::new(), None);
    for line in routes.lines().map(str::trim) {
        match line.strip_prefix("|-- ") {
            Some(address) => last = address.parse::<IpAddr>().ok(),
            None if line == "/32 host LOCAL" => found.extend(last),
            None => {}
        }
    }
    for line in files.lossy_text("/proc/net/if_inet6").known()?.unwrap_or_default().lines() {
        if let [address, _, _, _, flags, ..] = line.split_whitespace().collect::<Vec<_>>()[..]
            && u32::from_str_radix(flags, 16).is_ok_and(|flags| flags & TEMPORARY == 0)
        {
            found.extend(u128::from_str_radix(address, 16).map(|bits| IpAddr::V6(Ipv6Addr::from(bits))));
        }
    }
    found.retain(|address| match address {
        IpAddr::V4(address) => !address.is_loopback() && !address.is_link_local(),
        IpAddr::V6(address) => !address.is_loopback() && !address.is_unicast_link_local(),
    });
    found.sort();
    found.dedup();
    Ok(Some(found))
}
