//! Each path of `converge`, against a fake machine. tests/real confirms them with the real programs.

mod changes;
mod fake_host;
mod joins;
mod node;
mod prepare_host;
