//! Random histories of a node, judged by a model of whose each value is.

mod files;
mod kubeadm;
mod steps;
mod world;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use world::{VERSIONS, World};

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 300,
        cases: std::env::var("PROPTEST_CASES").map_or(40, |cases| cases.parse().unwrap()),
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_request_wins_and_nothing_of_others_is_lost(version in 0..VERSIONS.len(), steps in vec(steps::step(), 1..24)) {
        let mut world = World::new(version);
        steps.iter().for_each(|step| world.take(step));
    }
}
