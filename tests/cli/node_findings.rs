//! The node cases that expect a finding, for the test that every code has a case.

use std::sync::LazyLock;

use crate::node_cases::{self, Case};

pub static CASES: LazyLock<Vec<Case>> =
    LazyLock::new(|| node_cases::all().into_iter().filter(|case| !case.finding.is_empty()).collect());
