//! Chosen paths through the commands that need a running machine. tests/real confirms them with the real
//! programs.

mod admission;
mod bad_days;
mod before_join;
mod changes;
mod delivered_values;
mod joins;
mod journal;
mod leaving;
mod live_values;
mod maintenance;
mod named_causes;
mod node;
mod node_health;
mod node_object;
mod prepare_host;
mod runtime;
mod status;
mod upheld;
mod vendor_settings;
mod wrappers;
