//! A constant for the name of each setting and gate. Rules use these, so a misspelling fails the build.

#![allow(dead_code, reason = "most names need no rule")]

/// Config fields by their path: `field::MAX_PODS` is `maxPods`.
pub mod field {
    include!(concat!(env!("OUT_DIR"), "/fields_names.rs"));
}

/// Flags with their dashes: `flag::NODE_IP` is `--node-ip`.
pub mod flag {
    include!(concat!(env!("OUT_DIR"), "/flags_names.rs"));

    /// The name without its dashes.
    pub const fn bare(flag: &str) -> &str {
        flag.split_at(2).1
    }
}

/// Feature gates: `gate::QOS_RESERVED` is `QOSReserved`.
pub mod gate {
    include!(concat!(env!("OUT_DIR"), "/gates_names.rs"));
}
