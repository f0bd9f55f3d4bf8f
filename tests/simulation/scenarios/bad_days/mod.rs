//! Two troubles at once, such as an upgrade and a fatal setting. These assert the outcome, not the steps.

mod drains;
mod failures;
mod fetches_over_edits;
mod hand_edits;
mod unproven_changes;
mod upgrades;
