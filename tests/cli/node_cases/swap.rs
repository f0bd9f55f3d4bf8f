//! What brings swap back at boot.

use super::MAX_PODS;
use super::case::{Case, bare, joined};

const ON: &str = "error swap-enabled";
const AT_BOOT: &str = "warning swap-enabled";
const FSTAB: &str = "/etc/fstab";
const ZRAM: &str = "/usr/lib/systemd/zram-generator.conf";

fn in_use(name: &str, device: &str) -> Case {
    bare(name).file(
        "/proc/swaps",
        format!("Filename\tType\tSize\tUsed\tPriority\n{device}\tpartition\t4000000\t0\t100\n"),
    )
}

/// Swap is off, and this file would turn it on.
fn returns(name: &str, path: &'static str, text: &str) -> Case {
    joined(name).file(path, text).apply(MAX_PODS).finds(AT_BOOT, &["reboot", path])
}

#[rustfmt::skip]
pub fn cases() -> Vec<Case> {
    vec![
        in_use("zram swap", "/dev/zram0").file(ZRAM, "[zram0]\n").apply("").finds(ON, &["/dev/zram0", "/etc/systemd/zram-generator.conf an empty file"]),
        in_use("fstab swap", "/swap.img").file(FSTAB, "# Disks\n/swap.img none swap sw 0 0\n").apply("").finds(ON, &["noauto to /etc/fstab"]),
        in_use("a swap unit", "/swap").link("/etc/systemd/system/swap.target.wants/swap.swap", "../swap.swap").apply("").finds(ON, &["systemctl disable swap.swap"]),
        in_use("a partition that systemd finds", "/dev/sda3").apply("").finds(ON, &["mask its .swap unit"]),
        bare("swap as a given fact of an image").image().apply("host_facts: {swap: true}").never_says("not-checked").finds(ON, &["fail_swap_on"]),

        returns("swap that is allowed", FSTAB, "/swap none swap sw 0 0\n").apply("fail_swap_on: false").quiet(),
        returns("lines that do nothing", FSTAB, "/swap none swap sw 0 0\n").file(FSTAB, "#/a none swap sw 0 0\n/b none swap sw,noauto 0 0\n").apply(MAX_PODS).quiet(),
        returns("a masked target", FSTAB, "/swap none swap sw 0 0\n").link("/etc/systemd/system/swap.target", "/dev/null").apply(MAX_PODS).quiet(),
        returns("masked units", FSTAB, "/swap.img none swap sw 0 0\nUUID=ab-cd none swap sw 0 0\n").link("/etc/systemd/system/swap.img.swap", "/dev/null")
            .link(r"/etc/systemd/system/dev-disk-by\x2duuid-ab\x2dcd.swap", "/dev/null").apply(MAX_PODS).quiet(),
        returns("swap off on the command line", FSTAB, "/swap none swap sw 0 0\n").file("/proc/cmdline", "ro systemd.swap=0\n").apply(MAX_PODS).quiet(),
        returns("zram off on the command line", ZRAM, "[zram0]\n").file("/proc/cmdline", "ro systemd.zram=0\n").apply(MAX_PODS).quiet(),
        returns("zram off by an empty file", ZRAM, "[zram0]\n").file("/etc/systemd/zram-generator.conf", "").apply(MAX_PODS).quiet(),
        bare("an image's fstab").image().file(FSTAB, "/swap none swap sw 0 0\n").apply("host_facts: {swap: false}").quiet(),
    ]
}
