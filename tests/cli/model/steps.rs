//! The things that happen to a node, drawn at random.

use std::collections::BTreeMap;

use proptest::collection::btree_map;
use proptest::prelude::*;
use proptest::sample::select;

pub const NUMBERS: &[&str] = &["maxPods", "podsPerCore", "podPidsLimit"];
pub const ONLY_FLAGS: &[&str] = &["v", "node-labels.a", "node-labels.b"];
const GATES: &[&str] = &["featureGates.QOSReserved", "featureGates.MemoryQoS"];
pub const DROP_INS: &[&str] =
    &["/etc/kubernetes/kubelet.conf.d/10-site.conf", "/etc/kubernetes/kubelet.conf.d/90-site.conf"];

#[derive(Clone, Debug)]
pub enum Step {
    Apply(Request),
    Rollback,
    /// To the next version, if there is one.
    Upgrade {
        with_patches: bool,
    },
    ChangeCluster(&'static str),
    EditConfig(&'static str),
    EditFlags(&'static str),
    EditDropIn {
        path: &'static str,
        name: &'static str,
    },
    ResetAndJoin(Request),
}

#[derive(Clone, Debug)]
pub struct Request {
    pub settings: BTreeMap<&'static str, Wish>,
    /// Where the version lacks this route, the newest that it has is taken.
    pub route: Route,
    pub gives_cluster_config: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Wish {
    Value(u32),
    /// A field, given as its flag.
    AsFlag(u32),
    /// The value that the node would have anyway.
    Same,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Route {
    Flags,
    Patch,
    DropIn,
}

fn request() -> impl Strategy<Value = Request> {
    let wish = prop_oneof![4 => (50..53u32).prop_map(Wish::Value), 1 => (50..53u32).prop_map(Wish::AsFlag), 1 => Just(Wish::Same)];
    let settings = btree_map(select([NUMBERS, NUMBERS, ONLY_FLAGS, GATES].concat()), wish, 0..5);
    let route = select(&[Route::DropIn, Route::DropIn, Route::Patch, Route::Patch, Route::Flags][..]);
    (settings, route, prop::bool::weighted(0.3)).prop_map(|(settings, route, gives_cluster_config)| Request {
        settings,
        route,
        gives_cluster_config,
    })
}

pub fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        10 => request().prop_map(Step::Apply),
        3 => Just(Step::Rollback),
        3 => any::<bool>().prop_map(|with_patches| Step::Upgrade { with_patches }),
        2 => select(NUMBERS).prop_map(Step::ChangeCluster),
        2 => select(NUMBERS).prop_map(Step::EditConfig),
        2 => select([NUMBERS, ONLY_FLAGS].concat()).prop_map(Step::EditFlags),
        1 => (select(DROP_INS), select(NUMBERS)).prop_map(|(path, name)| Step::EditDropIn { path, name }),
        1 => request().prop_map(Step::ResetAndJoin),
    ]
}
