//! Sysctls and modules, and what a boot makes of them.

use super::World;

const AT_BOOT: [(&str, &str); 8] = [
    ("net.ipv4.ip_forward", "0"),
    ("net.ipv6.conf.default.forwarding", "0"),
    ("vm.overcommit_memory", "0"),
    ("vm.panic_on_oom", "0"),
    ("kernel.panic", "0"),
    ("kernel.panic_on_oops", "0"),
    ("kernel.keys.root_maxkeys", "1000000"),
    ("kernel.keys.root_maxbytes", "25000000"),
];

fn path(key: &str) -> String {
    format!("/proc/sys/{}", key.replace('.', "/"))
}

impl World {
    pub fn sysctl(&self, key: &str) -> Option<&str> {
        self.files.text(&path(key)).map(str::trim)
    }

    pub fn set_sysctl(&mut self, key: &str, value: &str) {
        self.files.write(&path(key), value);
    }

    pub fn load_module(&mut self, module: &str) {
        if module == "br_netfilter" && !self.files.exists("/proc/sys/net/bridge") {
            self.set_sysctl("net.bridge.bridge-nf-call-iptables", "1");
            self.set_sysctl("net.bridge.bridge-nf-call-ip6tables", "1");
        }
    }

    pub(super) fn boot_kernel(&mut self) {
        self.files.remove("/proc/sys/net/bridge");
        for (key, value) in AT_BOOT {
            self.set_sysctl(key, value);
        }
        for module in self.lines_in("/etc/modules-load.d") {
            self.load_module(&module);
        }
        for line in self.lines_in("/etc/sysctl.d") {
            if let Some((key, value)) = line.split_once('=')
                && self.sysctl(key.trim()).is_some()
            {
                self.set_sysctl(key.trim(), value.trim());
            }
        }
    }

    fn lines_in(&self, folder: &str) -> Vec<String> {
        let files = self.files.list(folder).into_iter().filter(|path| path.ends_with(".conf"));
        let lines = files.filter_map(|path| self.files.text(&path)).flat_map(str::lines);
        lines.filter(|line| !line.starts_with('#')).map(str::to_owned).collect()
    }
}
