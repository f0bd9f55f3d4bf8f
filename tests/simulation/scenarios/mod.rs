//! Each path of the commands that need a running machine, against a fake one. tests/real confirms them
//! with the real programs.

mod before_join;
mod changes;
mod fake_cluster;
mod fake_host;
mod joins;
mod maintenance;
mod node;
mod node_object;
mod status;
