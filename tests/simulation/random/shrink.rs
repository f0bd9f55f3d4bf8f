//! Makes a failing sequence as small as it can be while it still breaks the same invariant.

use super::invariants::Invariant;
use super::play::play;
use super::sequence::{Event, Sequence};

pub fn shrink(mut sequence: Sequence, invariant: Invariant) -> Sequence {
    let still_fails =
        |other: &Sequence| play(other).violation.is_some_and(|found| found.invariant == invariant);
    // Going on from the last success spares trying the same failures again and again.
    let mut next = 0;
    loop {
        let mut candidates = simpler(&sequence);
        let count = candidates.len();
        let mut order = (0..count).map(|offset| (next + offset) % count);
        let Some(found) = order.find(|index| still_fails(&candidates[*index])) else { return sequence };
        sequence = candidates.swap_remove(found);
        next = found;
    }
}

/// Each sequence that has one thing less.
fn simpler(sequence: &Sequence) -> Vec<Sequence> {
    let mut candidates = Vec::new();
    let mut offer = |simplify: &dyn Fn(&mut Sequence)| {
        let mut candidate = sequence.clone();
        simplify(&mut candidate);
        if candidate != *sequence {
            candidates.push(candidate);
        }
    };
    for index in (0..sequence.events.len()).rev() {
        offer(&|candidate| _ = candidate.events.remove(index));
    }
    let mut wishes = sequence.last_request.0.clone();
    for event in &sequence.events {
        if let Event::Run(invocation) = event {
            wishes.extend(
                invocation.request.0.iter().filter(|wish| !wishes.contains(wish)).collect::<Vec<_>>(),
            );
        }
    }
    for wish in wishes {
        offer(&|candidate| {
            candidate.last_request.0.retain(|other| *other != wish);
            for event in &mut candidate.events {
                if let Event::Run(invocation) = event {
                    invocation.request.0.retain(|other| *other != wish);
                }
            }
        });
    }
    for (index, event) in sequence.events.iter().enumerate() {
        let Event::Run(invocation) = event else { continue };
        for simpler in invocation.simpler() {
            offer(&|candidate| candidate.events[index] = Event::Run(simpler.clone()));
        }
    }
    candidates
}
