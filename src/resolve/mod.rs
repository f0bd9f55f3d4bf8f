//! From a `Request` to one `Worker`: the target, the route, and each kubelet setting with its type.

mod coerce;
mod command_line;
mod effective;
mod fields;
pub mod flag_text;
mod flags;
mod join;
mod names;
mod registration;
mod routing;
mod settings;
mod target;

pub use command_line::flag_shapes;
pub use effective::{Base, Effective, gate_in};
pub use join::Join;
pub use names::absent;
pub use registration::Registration;
pub use routing::CONFIG_DIR;
pub use settings::{Setting, Settings, is_empty, is_zero, same_value, text_of};
pub use target::Target;

use crate::catalog::field;
use crate::finding::{Given, Place, Report};
use crate::request::Request;
use crate::types::{CgroupDriver, HostFacts, Image};

/// Everything that is decided about one node.
pub struct Worker {
    pub target: Target,
    pub facts: HostFacts,
    pub settings: Settings,
    /// What the kubelet runs with where the request says nothing.
    pub base: Base,
    pub registration: Registration,
    pub pause_image: Option<Given<Image>>,
    pub configure_runtime: Option<Place>,
    pub paths: routing::Paths,
    /// `None` on a joined node.
    pub join: Option<Join>,
}

impl Worker {
    /// `None` if the request has no usable version, since everything else depends on it.
    pub fn resolve(request: &Request, report: &mut Report) -> Option<Self> {
        let target = Target::resolve(request, report);
        let is_joined = request.host_facts.joined == Some(true);
        let discovery = (!is_joined).then(|| join::discovery(&request.discovery, report));
        let target = target?;
        let mut settings = Settings::default();
        let mut reader = fields::Reader { release: target.kubelet, settings: &mut settings, report };
        reader.request(request);
        let registration = Registration::resolve(request, &target, &mut settings, report);
        let paths = routing::route(request, &target, &mut settings, report);
        let cluster = request.cluster_kubelet_config.as_ref();
        let mut worker = Self {
            base: Base::new(
                cluster.map(|config| Settings::of_config(config, "cluster_kubelet_config", target.kubelet)),
            ),
            facts: request.host_facts.clone(),
            pause_image: request.pause_image.clone(),
            configure_runtime: request.configure_runtime.clone(),
            target,
            settings,
            registration,
            paths,
            join: None,
        };
        worker.join = discovery.map(|discovery| Join::resolve(request, discovery, &worker, report));
        Some(worker)
    }

    pub fn effective(&self) -> Effective<'_> {
        Effective {
            release: self.target.kubelet,
            route: self.target.route,
            request: &self.settings,
            base: &self.base,
        }
    }

    /// The kubelet's cgroup driver, unless kubeadm will copy it from Docker during the join.
    pub fn cgroup_driver(&self) -> Option<CgroupDriver> {
        const FIELD: &str = field::CGROUP_DRIVER;
        let live = self.effective();
        let follows_docker = live.is_assumed(FIELD)
            && live.in_config_file(FIELD).is_null()
            && self.registration.uses_dockershim(&self.target);
        live.text(FIELD).parse().ok().filter(|_| !follows_docker)
    }

    /// The pause image, where the runtime rather than the kubelet chooses it.
    pub fn runtime_pause_image(&self) -> Option<&Given<Image>> {
        self.pause_image.as_ref().filter(|_| !self.registration.uses_dockershim(&self.target))
    }

    pub fn is_joined(&self) -> bool {
        self.facts.joined == Some(true)
    }
}
