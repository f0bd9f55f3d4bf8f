//! A runtime's config that cannot be read or parsed.

use super::{Harm, Reading, RuntimeFault, RuntimeFiles, fault};
use crate::catalog::RuntimeTrait;
use crate::files::Seen;
use crate::finding::Source;
use crate::types::{Invalid, Runtime, SyntaxError};

const REMEDY: &str = "Fix the file";

pub fn syntax_error(path: &str, line: usize, problem: &'static str) -> Invalid {
    let error = SyntaxError { path: path.to_owned(), line, problem };
    Invalid { syntax_error: Some(error.into()), ..fault(path, line, problem, REMEDY) }
}

impl RuntimeFiles<'_> {
    /// The runtime stumbles over the same syntax error. Any other failure may be kubejoin's alone.
    pub(super) fn failed_reading(&self, runtime: Runtime, invalid: Invalid) -> Reading {
        let Some(error) = invalid.syntax_error else {
            return Reading { doubt: Some(invalid.problem), ..Reading::default() };
        };
        let is_refused = match (runtime, &self.versions.containerd) {
            (Runtime::Docker, _) => true,
            (Runtime::Containerd, Seen::Present(version)) => runtime.has(RuntimeTrait::StrictToml, *version),
            _ => false,
        };
        let fault = RuntimeFault {
            source: Source::new(&error.path, error.line),
            problem: error.problem.to_owned(),
            harm: if is_refused { Harm::NoDaemon } else { Harm::LikelyNoDaemon },
            remedy: REMEDY.to_owned(),
            is_repairable: false,
        };
        Reading { faults: vec![fault], ..Reading::default() }
    }
}
