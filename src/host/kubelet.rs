//! The files that configure the kubelet, as they are or as a plan would leave them.

use std::collections::BTreeMap;
use std::path::Path;

use super::systemd::Service;
use super::{IoFailure, Root};
use crate::request::{Argument, Content, Document, Value, arguments, environment_file};

pub const CONFIG_FILE: &str = "/var/lib/kubelet/config.yaml";
pub const FLAGS_FILE: &str = "/var/lib/kubelet/kubeadm-flags.env";
pub const FLAGS_VARIABLE: &str = "KUBELET_KUBEADM_ARGS";
const EXTRA_FILES: [&str; 2] = ["/etc/default/kubelet", "/etc/sysconfig/kubelet"];
const EXTRA_VARIABLE: &str = "KUBELET_EXTRA_ARGS";

#[derive(Clone)]
pub struct KubeletFiles<'a> {
    pub root: &'a Root,
    /// What stands in for the disk. `None` is a file that is gone.
    planned: BTreeMap<String, Option<String>>,
}

impl<'a> KubeletFiles<'a> {
    pub fn on(root: &'a Root) -> Self {
        Self { root, planned: BTreeMap::new() }
    }

    pub fn with(mut self, path: &str, content: Option<&str>) -> Self {
        self.planned.insert(path.to_owned(), content.map(str::to_owned));
        self
    }

    pub fn text(&self, path: &str) -> Result<Option<String>, IoFailure> {
        self.planned.get(path).map_or_else(|| self.root.read(path), |content| Ok(content.clone()))
    }

    /// A YAML or JSON file's documents. One that cannot be parsed has none.
    pub fn documents(&self, path: &str) -> Result<Vec<Value>, IoFailure> {
        let bytes = match self.planned.get(path) {
            Some(content) => content.clone().map(String::into_bytes),
            None => self.root.read_bytes(path)?,
        };
        Ok(Document { name: None, bytes: &bytes.unwrap_or_default() }.parse_all().unwrap_or_default())
    }

    /// The flags in kubeadm's file.
    pub fn arguments(&self) -> Result<Vec<Argument>, IoFailure> {
        let variables = environment_file(&self.text(FLAGS_FILE)?.unwrap_or_default());
        Ok(variables.get(FLAGS_VARIABLE).map_or_else(Vec::new, |line| arguments(line)))
    }

    /// The flags that an administrator gives the kubelet outside kubeadm's file, by where they stand.
    pub fn extra_arguments(&self) -> Result<Vec<(String, Vec<Argument>)>, IoFailure> {
        let mut service = Service::read(self.root, "kubelet")?;
        let mut found = Vec::new();
        for path in EXTRA_FILES {
            let text = self.root.read_bytes(path)?.unwrap_or_default();
            let Some(line) = environment_file(&String::from_utf8_lossy(&text)).remove(EXTRA_VARIABLE) else {
                continue;
            };
            // A unit reads only one of the two files.
            if service.as_ref().is_none_or(|service| service.environment.get(EXTRA_VARIABLE) == Some(&line)) {
                service.iter_mut().for_each(|service| drop(service.environment.remove(EXTRA_VARIABLE)));
                found.push((path.to_owned(), arguments(&line)));
            }
        }
        if let Some(mut service) = service {
            service.environment.remove(FLAGS_VARIABLE);
            let words = service.arguments();
            let line = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
            found.insert(0, ("the kubelet's systemd unit".to_owned(), arguments(&line)));
        }
        Ok(found)
    }

    /// The drop-ins in the order that the kubelet merges them.
    pub fn drop_ins(&self, folder: &str) -> Result<Vec<(String, Value)>, IoFailure> {
        self.each_document(folder, self.root.walk(folder)?, |name| name.ends_with(".conf"))
    }

    /// kubeadm's patches for the kubelet, in order, each as the fields that it sets.
    pub fn patches(&self, folder: &str) -> Result<Vec<(String, Value)>, IoFailure> {
        let is_patch = |name: &str| {
            name.starts_with("kubeletconfiguration") && (name.ends_with(".yaml") || name.ends_with(".json"))
        };
        let patches = self.each_document(folder, self.root.list(folder)?, is_patch)?;
        let as_fields = |(path, patch): (String, Value)| match &patch.content {
            Content::List(operations) => {
                operations.iter().filter_map(set_by_operation).map(|fields| (path.clone(), fields)).collect()
            }
            _ => vec![(path, patch)],
        };
        Ok(patches.into_iter().flat_map(as_fields).collect())
    }

    fn each_document(
        &self,
        folder: &str,
        mut paths: Vec<String>,
        counts: fn(&str) -> bool,
    ) -> Result<Vec<(String, Value)>, IoFailure> {
        paths.extend(
            self.planned.keys().filter(|path| Path::new(path).parent() == Some(Path::new(folder))).cloned(),
        );
        paths.sort_by(|one, other| Path::new(one).cmp(Path::new(other)));
        paths.dedup();
        let mut found = Vec::new();
        for path in paths.iter().filter(|path| path.rsplit('/').next().is_some_and(counts)) {
            found.extend(self.documents(path)?.into_iter().map(|document| (path.clone(), document)));
        }
        Ok(found)
    }
}

/// What one operation of a JSON patch sets.
fn set_by_operation(operation: &Value) -> Option<Value> {
    let value =
        operation.get("value").filter(|_| operation.get("op").and_then(Value::text) != Some("test"))?;
    let keys = operation.get("path")?.text()?.split('/').skip(1).take(8).collect::<Vec<_>>();
    let nest = |inner: Value, key: &&str| inner.under(&key.replace("~1", "/"));
    Some(keys.iter().rev().fold(value.clone(), nest))
}

/// The policy in a CPU or memory manager's state file, which is the one that the kubelet last ran with.
pub fn manager_policy(root: &Root, state_file: &str) -> Result<Option<String>, IoFailure> {
    let state = KubeletFiles::on(root).documents(state_file)?;
    Ok(state.first().and_then(|state| state.get("policyName")?.text()).map(str::to_owned))
}
