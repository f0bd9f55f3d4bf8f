//! Plays a sequence on the model, and tells what happened.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::edit::{
    Edit, HandEdit, withdraw_edits_of_config, withdraw_fatal_flag, withdraw_fatal_pause_image,
    withdraw_obstacles, withdraw_unmarked_taint,
};
use super::invariants::{Case, Invariant, Judge, Violation};
use super::invocation::{Command, Flag, Invocation};
use super::request::{Request, Wish};
use super::sequence::{Event, Sequence};
use super::tally::Tally;
use crate::model::paths::CONTAINERD_CONFIG;
use crate::model::{Machine, Mishap, Pod, Run, Version, World};

pub struct Playback {
    pub violation: Option<Violation>,
    /// Each event up to the violation, with what came of it.
    pub story: Vec<String>,
    pub tally: Tally,
}

pub fn play(sequence: &Sequence) -> Playback {
    let mut player = Player {
        machine: Machine::new(World::stock(Version::of(sequence.minor))),
        judge: Judge::default(),
        story: Vec::new(),
        tally: Tally::default(),
    };
    let result = catch_unwind(AssertUnwindSafe(|| player.play(sequence))).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str);
        Invariant::NoPanic.broken(message.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default())
    });
    Playback { violation: result.err(), story: player.story, tally: player.tally }
}

struct Player {
    machine: Machine,
    judge: Judge,
    story: Vec<String>,
    tally: Tally,
}

impl Player {
    fn play(&mut self, sequence: &Sequence) -> Result<(), Violation> {
        if sequence.is_adopted {
            self.machine.world().join_by_hand();
        }
        let history =
            if sequence.is_adopted { "that kubeadm alone has joined" } else { "that has not joined" };
        self.story.push(format!("A node on 1.{} {history}", sequence.minor));
        for event in &sequence.events {
            match event {
                Event::Run(invocation) => _ = self.run(invocation)?,
                Event::Edit(edit) => self.edit(*edit),
            }
        }
        let deletes_record = |event: &Event| match event {
            Event::Run(invocation) => invocation.command == Command::Leave,
            Event::Edit(edit) => *edit == Edit::ByHand(HandEdit::DeleteRecord),
        };
        if sequence.events.iter().any(deletes_record) {
            withdraw_unmarked_taint(&mut self.machine.world(), &sequence.last_request);
        }
        if sequence.events.contains(&Event::Edit(Edit::ByHand(HandEdit::DeleteRecord))) {
            self.wait(1);
            withdraw_fatal_flag(&mut self.machine.world());
        }
        let loses_record = |event: &Event| match event {
            Event::Run(invocation) => invocation.command == Command::Leave,
            Event::Edit(edit) => *edit == Edit::ByHand(HandEdit::DeleteRecord),
        };
        let mut request = sequence.last_request.clone();
        if sequence.events.iter().any(loses_record) {
            // Only the record knew that the runtime's driver is kubejoin's to give back.
            let config = self.machine.world().files.text(CONTAINERD_CONFIG).unwrap_or_default().to_owned();
            if config.contains("SystemdCgroup = false") && request.options().get("cgroup_driver").is_none() {
                request.0.push(Wish::CgroupDriver("systemd"));
            }
            self.wait(1);
            withdraw_fatal_pause_image(&mut self.machine.world());
        }
        let is_edited = |event: &Event| {
            use HandEdit::{DeleteRecord, FieldInConfig, MaxPodsInConfig};
            matches!(event, Event::Edit(Edit::ByHand(FieldInConfig | MaxPodsInConfig | DeleteRecord)))
        };
        self.settle(&request, sequence.events.iter().any(is_edited))
    }

    /// Meanwhile the scheduler gives a pod to a Node that takes one.
    fn wait(&self, seconds: u64) {
        let mut world = self.machine.world();
        world.wait(seconds);
        let Some(name) = world.certified_name().filter(|_| world.kubelet.healthy().is_some()) else { return };
        if world.cluster.is_ready(name) && world.cluster.cordoned_by(name).is_none() {
            let settings = &world.kubelet.healthy().unwrap().settings;
            let has_room = settings["maxPods"] != 1 && settings["kubeReserved"]["cpu"] != "5901m";
            world.cluster.pods = vec![Pod { millicores: 100, ..Pod::of("DaemonSet", "agent") }];
            if has_room {
                world.cluster.pods.push(Pod { millicores: 2000, ..Pod::of("ReplicaSet", "web") });
            }
        }
    }

    fn edit(&mut self, edit: Edit) {
        self.wait(1);
        if let Some(description) = edit.make(&mut self.machine.world()) {
            self.judge.note(edit);
            self.story.push(description);
        }
    }

    fn run(&mut self, invocation: &Invocation) -> Result<Run, Violation> {
        self.wait(if invocation.is_prompt { 1 } else { 60 });
        self.story.push(invocation.to_string());
        let before = self.machine.world().clone();
        let run = self.machine.run(&invocation.arguments(), invocation.fault);
        self.story.last_mut().unwrap().push_str(&outcome(invocation, &run));
        self.tally.count(invocation, &run);
        self.judge.check(&Case { invocation, run: &run, before: &before, after: &self.machine.world() })?;
        if invocation.may_restart() && run.is_in_sync() && run.struck.is_none() {
            self.status_agrees(&invocation.request)?;
        }
        Ok(run)
    }

    fn status_agrees(&self, request: &Request) -> Result<(), Violation> {
        // `status` asks for the upgrade that `converge` makes only when it is told to.
        if self.machine.world().is_kubelet_outdated() {
            return Ok(());
        }
        let answer = self.machine.run(&Invocation::new(Command::Status, &[], request).arguments(), None);
        if answer.status != Some(0) {
            return Invariant::StatusAgrees.broken(answer.json["msg"].as_str().unwrap_or_default());
        }
        Ok(())
    }

    /// The faults stop, and the operator allows all that a sound request can need.
    fn settle(&mut self, request: &Request, may_have_edits: bool) -> Result<(), Violation> {
        self.wait(1);
        withdraw_obstacles(&mut self.machine.world());
        self.story.push("The faults stop, and any harmful edit of other people's is undone".into());
        let request = request.suited_to(&self.machine.world());
        let invocation =
            Invocation::new(Command::Converge, &[Flag::Upgrade, Flag::Drain, Flag::Kubeconfig], &request);
        let mut first = self.run(&invocation)?;
        if may_have_edits && first.errors().any(|code| code == "would-lose-data") {
            self.wait(1);
            withdraw_edits_of_config(&mut self.machine.world(), &first.json);
            self.story.push("The edits that it names are undone".into());
            first = self.run(&invocation)?;
        }
        let second = self.run(&invocation)?;
        if !second.is_in_sync() {
            return Invariant::Converges.broken("it is not in sync after two runs");
        }
        // The second of the two may still add to the record, but a node that was in sync stays as it is.
        let is_settled = second.trace.changes.is_empty();
        let further = if is_settled || first.is_in_sync() && second.json["changed"] == true {
            second
        } else {
            self.run(&invocation)?
        };
        if !further.trace.changes.is_empty() || further.json["changed"] == true || !further.is_in_sync() {
            let changes = further.trace.changes.join(", ");
            return Invariant::Converges.broken(format!("a further run does [{changes}]"));
        }
        let world = self.machine.world();
        if world.certified_name().and_then(|name| world.cluster.cordoned_by(name)) == Some("kubejoin") {
            return Invariant::Converges.broken("kubejoin's cordon stays");
        }
        if world.is_kubelet_outdated() {
            return Invariant::Converges.broken("the old kubelet still runs");
        }
        if !world.would_survive_reboot() {
            return Invariant::Converges.broken("it is in sync, and would not survive a reboot");
        }
        Ok(())
    }
}

fn outcome(invocation: &Invocation, run: &Run) -> String {
    let mut lines = vec![String::new()];
    if let Some((fault, call)) = invocation.fault.zip(run.struck.as_ref()) {
        lines.push(match fault.mishap {
            Mishap::KillBefore => format!("killed before `{call}`"),
            Mishap::KillAfter => format!("killed after `{call}`"),
            Mishap::Failure => format!("`{call}` fails once"),
        });
    }
    match run.status {
        Some(status) => lines.push(format!("status {status}, steps: {}", run.steps())),
        None => lines.push(format!("it had done: {}", run.trace.changes.join(", "))),
    }
    lines.extend(run.json["msg"].as_str().unwrap_or_default().lines().map(str::to_owned));
    lines.join("\n        ")
}
