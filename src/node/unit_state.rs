//! What systemd says of a service.

/// The properties that `UnitState::parse` reads.
pub const UNIT_PROPERTIES: &str =
    "LoadState,ActiveState,InvocationID,UnitFileState,NeedDaemonReload,UpheldBy";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct UnitState {
    pub is_masked: bool,
    pub is_missing: bool,
    pub is_disabled: bool,
    pub needs_reload: bool,
    /// Whether another unit has `Upholds=` for it, so that systemd starts it again after any stop.
    pub is_upheld: bool,
    /// Such as `active`. A service that systemd is about to start again is `activating`.
    pub state: String,
    /// New at each start. Empty before systemd 232.
    pub invocation: String,
}

impl UnitState {
    /// From the output of `systemctl show`.
    pub fn parse(text: &str) -> Self {
        let property = |name: &str| {
            text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('=')).unwrap_or("")
        };
        Self {
            is_masked: property("LoadState") == "masked",
            is_missing: property("LoadState") == "not-found",
            is_disabled: property("UnitFileState") == "disabled",
            needs_reload: property("NeedDaemonReload") == "yes",
            is_upheld: !property("UpheldBy").is_empty(),
            state: property("ActiveState").to_owned(),
            invocation: property("InvocationID").to_owned(),
        }
    }

    pub fn is_running(&self) -> bool {
        self.state == "active"
    }

    /// Whether it will stay down until someone starts it.
    pub fn is_stopped(&self) -> bool {
        ["inactive", "failed"].contains(&self.state.as_str())
    }
}
