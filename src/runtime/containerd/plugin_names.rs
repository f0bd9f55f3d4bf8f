//! The names of containerd's plugins: short in config version 1, and long from version 2.

pub const SHORT_NAME: &str = "cri";
pub const LONG_NAME: &str = "io.containerd.grpc.v1.cri";
pub const RUNTIME_PLUGIN: &str = "io.containerd.cri.v1.runtime";
pub const IMAGES_PLUGIN: &str = "io.containerd.cri.v1.images";

pub const DISABLED: &str = "disabled_plugins";
/// The keys that hold a list of plugins.
pub const LISTS: [&str; 2] = [DISABLED, "required_plugins"];

/// A name that is long already stays as it is.
pub fn long_name(name: &str) -> String {
    let kind = match name {
        _ if name.contains('.') => return name.to_owned(),
        "aufs" | "blockfile" | "btrfs" | "devmapper" | "erofs" | "native" | "overlayfs" | "zfs" => {
            "snapshotter.v1"
        }
        "opt" | "restart" | "tracing" => "internal.v1",
        "bolt" => "metadata.v1",
        "cgroups" => "monitor.v1",
        "linux" => "runtime.v1",
        "nri" => "nri.v1",
        "otlp" => "tracing.processor.v1",
        "scheduler" => "gc.v1",
        "task" => "runtime.v2",
        "walking" => "differ.v1",
        _ if name.ends_with("-service") => "service.v1",
        // containerd's own migration takes any other name for one of these.
        _ => "grpc.v1",
    };
    format!("io.containerd.{kind}.{name}")
}

/// Whether the kubelet needs this plugin in any version of containerd.
pub fn is_cri(name: &str) -> bool {
    [SHORT_NAME, LONG_NAME, RUNTIME_PLUGIN, IMAGES_PLUGIN].contains(&name)
}
