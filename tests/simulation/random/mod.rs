//! Random sequences of runs, edits and faults, with the invariants checked after each run.

mod belongings;
mod dice;
mod edit;
mod invariants;
mod invocation;
mod play;
mod request;
mod sequence;
mod shrink;
mod tally;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{env, thread};

use invariants::Invariant;
use play::play;
use sequence::Sequence;
use tally::Tally;

const USUAL_SEQUENCES: u64 = 150;
const USUAL_EXAMPLES: u64 = 2;

#[derive(Default)]
struct Batch {
    tally: Tally,
    failed_seeds: BTreeMap<Invariant, Vec<u64>>,
}

fn setting(variable: &str, usual: u64) -> u64 {
    env::var(variable)
        .map_or(usual, |text| text.parse().unwrap_or_else(|_| panic!("{variable} is no number")))
}

fn play_batch(first_seed: u64, count: u64) -> Batch {
    let batch = Mutex::new(Batch::default());
    let next_seed = AtomicU64::new(first_seed);
    let work = || {
        loop {
            let seed = next_seed.fetch_add(1, Ordering::Relaxed);
            if seed >= first_seed + count {
                return;
            }
            let playback = play(&Sequence::from_seed(seed));
            let mut batch = batch.lock().unwrap();
            batch.tally.add(playback.tally);
            if let Some(violation) = playback.violation {
                batch.failed_seeds.entry(violation.invariant).or_default().push(seed);
            }
        }
    };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(work);
        }
    });
    batch.into_inner().unwrap()
}

fn print_example(seed: u64, invariant: Invariant) {
    let playback = play(&shrink::shrink(Sequence::from_seed(seed), invariant));
    println!("\n  KUBEJOIN_SEED={seed} KUBEJOIN_SEQUENCES=1, shrunk:");
    for (number, event) in playback.story.iter().enumerate() {
        println!("  {:2}. {event}", number + 1);
    }
    println!("  But: {}", playback.violation.unwrap().detail);
}

#[test]
fn random_sequences() {
    let count = setting("KUBEJOIN_SEQUENCES", USUAL_SEQUENCES);
    let mut batch = play_batch(setting("KUBEJOIN_SEED", 0), count);
    println!("{count} sequences had:");
    for (outcome, count) in &batch.tally.0 {
        println!("{count:9} {outcome}");
    }
    for (invariant, seeds) in &mut batch.failed_seeds {
        seeds.sort();
        println!("\nBroken: {}.", invariant.statement());
        println!(
            "  In {} sequences, first those with the seeds {:?}.",
            seeds.len(),
            &seeds[..seeds.len().min(20)]
        );
        for seed in seeds.iter().take(setting("KUBEJOIN_EXAMPLES", USUAL_EXAMPLES) as usize) {
            print_example(*seed, *invariant);
        }
    }
    assert!(batch.failed_seeds.is_empty(), "{} invariants are broken", batch.failed_seeds.len());
    if count >= USUAL_SEQUENCES {
        for (outcome, count) in batch.tally.0 {
            assert!(count > 0, "there were no {outcome}");
        }
    }
}
