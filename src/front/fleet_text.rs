//! A fleet's findings as people read them.

use std::io::{self, Write};

use super::text::{self, counted, printable};
use crate::commands::FleetResponse;

/// Up to here, the names say more than "all".
const FEW_NODES: usize = 20;

pub fn verdict(out: &mut dyn Write, fleet: &FleetResponse) -> io::Result<()> {
    let mut release = None;
    for shared in &fleet.findings {
        text::finding(out, &shared.finding, &mut release)?;
        match shared.nodes.len() {
            0 => {}
            count if count == fleet.node_count && count > FEW_NODES => writeln!(out, "  all {count} nodes")?,
            count => writeln!(out, "  {}: {}", counted(count, "node"), printable(&shared.nodes.join(", ")))?,
        }
        writeln!(out)?;
    }
    let nodes = counted(fleet.node_count, "node");
    let verdict = match fleet.ok {
        true => format!("Accepted {nodes}"),
        false if fleet.node_count == 0 => "Checked no nodes".to_owned(),
        false => format!("Refused {} of {nodes}", fleet.refused.len()),
    };
    let findings = fleet.findings.iter().map(|shared| &shared.finding);
    writeln!(out, "{verdict}: {}.", text::errors_and_warnings(findings))
}
