//! A node and its cluster, beside what the model expects of them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::files::{self, Settings};
use super::kubeadm::{self, PATCHES};
use super::steps::{DROP_INS, NUMBERS, ONLY_FLAGS, Request, Route, Step, Wish};
use crate::node::{CONFIG, DROP_IN, FLAGS, Node};
use crate::support::{Response, yaml};

/// Each with the newest route that it has.
pub const VERSIONS: [(&str, Route); 5] = [
    ("1.24.3", Route::Flags),
    ("1.25.3", Route::Patch),
    ("1.29.4", Route::Patch),
    ("1.30.3", Route::DropIn),
    ("1.34.3", Route::DropIn),
];
const WRITTEN: [&str; 4] =
    [CONFIG, FLAGS, DROP_IN, "/etc/kubernetes/patches/kubeletconfiguration-kubejoin+merge.yaml"];

pub struct World {
    node: Node,
    version: usize,
    cluster: Settings,
    /// What each file would hold without kubejoin.
    config: Settings,
    flags: Settings,
    drop_ins: BTreeMap<&'static str, Settings>,
    patched: BTreeMap<String, Patched>,
    /// Fields that were removed with the warning that the cluster's value is unknown.
    warned: BTreeSet<String>,
    last_change: Option<Change>,
    /// Others never use a value twice, so a value shows who wrote it.
    last_value: u32,
}

/// A field that kubejoin set in config.yaml.
#[derive(Clone)]
struct Patched {
    value: String,
    /// What the file had before, if the join did not write over it.
    before: Option<Option<String>>,
    /// Whether kubejoin was shown that `before` was not the cluster's value.
    is_hand_edit: bool,
}

/// What a rollback undoes.
struct Change {
    /// Each path, with its text before and after.
    files: Vec<(&'static str, String, String)>,
    config: Settings,
    patched: BTreeMap<String, Patched>,
}

/// A request with its values filled in.
struct Asked {
    options: String,
    settings: Settings,
    /// Those of them that go into config.yaml.
    patch: Settings,
    gives_cluster_config: bool,
}

impl World {
    pub fn new(version: usize) -> Self {
        let node = Node::stock_joined(VERSIONS[version].0);
        let cluster =
            files::parse_config("{cgroupDriver: systemd, maxPods: 200, featureGates: {MemoryQoS: false}}");
        node.write(CONFIG, &files::config_text(&cluster));
        let (config, flags) = (cluster.clone(), files::flags(&node));
        let (drop_ins, patched, warned) = Default::default();
        Self {
            node,
            version,
            cluster,
            config,
            flags,
            drop_ins,
            patched,
            warned,
            last_change: None,
            last_value: 200,
        }
    }

    pub fn take(&mut self, step: &Step) {
        self.last_value += 1;
        let value = self.last_value.to_string();
        let with = |mut settings: Settings, name: &str| {
            settings.insert(name.to_owned(), value.clone());
            settings
        };
        match *step {
            Step::Apply(ref request) => self.apply(&self.fill_in(request)),
            Step::Rollback => self.rollback(),
            Step::Upgrade { with_patches } => {
                self.version = (self.version + 1).min(VERSIONS.len() - 1);
                self.node.version = VERSIONS[self.version].0;
                kubeadm::upgrade(&self.node, &self.cluster, with_patches.then_some(PATCHES));
                self.config = self.cluster.clone();
            }
            Step::ChangeCluster(name) => self.cluster = with(self.cluster.clone(), name),
            Step::EditConfig(name) => {
                self.node.write(CONFIG, &files::config_text(&with(files::config(&self.node), name)));
                self.config = with(self.config.clone(), name);
            }
            Step::EditFlags(name) => {
                self.node.write(FLAGS, &files::flags_text(&with(files::flags(&self.node), name)));
                self.flags = with(self.flags.clone(), name);
            }
            Step::EditDropIn { path, name } => {
                let settings = with(self.drop_ins.remove(path).unwrap_or_default(), name);
                self.node.write(path, &files::config_text(&settings));
                self.drop_ins.insert(path, settings);
            }
            Step::ResetAndJoin(ref request) => self.reset_and_join(request),
        }
    }

    /// The effective config without kubejoin.
    fn of_others(&self, reads_drop_ins: bool) -> Settings {
        let drop_ins = self.drop_ins.values().filter(|_| reads_drop_ins).flat_map(Settings::clone);
        self.config.clone().into_iter().chain(drop_ins).chain(self.flags.clone()).collect()
    }

    fn reads_drop_ins(&self) -> bool {
        files::flags(&self.node).contains_key("config-dir")
    }

    fn fill_in(&self, request: &Request) -> Asked {
        let route = request.route.min(VERSIONS[self.version].1);
        let route_name = ["flags", "patch", "drop_in"][route as usize];
        let mut options = json!({"kubelet_config_route": route_name, "allow": ["dormant-drop-in"]});
        let (mut settings, mut patch, others) = (Settings::new(), Settings::new(), self.of_others(false));
        for (&name, &wish) in &request.settings {
            let value = match wish {
                _ if name.starts_with("featureGates.") => "true".to_owned(),
                Wish::Value(value) | Wish::AsFlag(value) => value.to_string(),
                Wish::Same => others.get(name).cloned().unwrap_or_else(|| "50".to_owned()),
            };
            let is_flag =
                ONLY_FLAGS.contains(&name) || NUMBERS.contains(&name) && matches!(wish, Wish::AsFlag(_));
            match name.split_once('.') {
                Some(("node-labels", key)) => options["node_labels"][key] = Value::from(value.clone()),
                Some((_, gate)) => options["feature_gates"][gate] = yaml(&value),
                None if is_flag => options["FLAGS"][files::flag_of(name)] = yaml(&value),
                None => options["CONFIG"][name] = yaml(&value),
            }
            if route == Route::Patch && !is_flag {
                patch.insert(name.to_owned(), value.clone());
            }
            settings.insert(name.to_owned(), value);
        }
        if request.gives_cluster_config {
            options["cluster_kubelet_config"] = yaml(&files::config_text(&self.cluster));
        }
        let options = options.to_string();
        let options = options[1..options.len() - 1].to_owned();
        Asked { options, settings, patch, gives_cluster_config: request.gives_cluster_config }
    }

    /// `None` for a refusal, which only someone else's drop-in for a requested setting can justify.
    fn run(&self, asked: &Asked) -> Option<Response> {
        let response = self.node.apply_once(&asked.options);
        let is_contested =
            self.drop_ins.values().flat_map(Settings::keys).any(|name| asked.settings.contains_key(name));
        let is_justified = response.codes("error").iter().all(|code| *code == "overridden" && is_contested);
        assert!(is_justified, "{}: {:#}", asked.options, response["findings"]);
        (response["ok"] == true).then_some(response)
    }

    fn apply(&mut self, asked: &Asked) {
        let (before, read_drop_ins) = (WRITTEN.map(|path| self.node.read(path)), self.reads_drop_ins());
        let Some(response) = self.run(asked) else { return };
        let texts =
            WRITTEN.into_iter().zip(before.clone()).map(|(path, text)| (path, text, self.node.read(path)));
        let files: Vec<_> = texts.filter(|(_, before, after)| before != after).collect();
        if response["changed"] == true {
            self.last_change =
                Some(Change { files, config: self.config.clone(), patched: self.patched.clone() });
        } else {
            assert_eq!(files, [], "a change was not reported");
        }
        self.follow_patches(asked, &files::parse_config(&before[0]), &response);

        let over = |others: &Settings| -> Settings {
            others.clone().into_iter().chain(asked.settings.clone()).collect()
        };
        assert_eq!(
            files::effective(&self.node),
            over(&self.of_others(self.reads_drop_ins())),
            "{}",
            asked.options
        );
        let mut flags = files::flags(&self.node);
        flags.remove("config-dir");
        assert_eq!(over(&flags), over(&self.flags), "the flags of others");
        assert_eq!(over(&files::config(&self.node)), over(&self.config), "the config of others");
        for path in DROP_INS {
            assert_eq!(
                self.node.read(path),
                self.drop_ins.get(path).map(files::config_text).unwrap_or_default()
            );
        }
        assert!(
            self.reads_drop_ins() || !read_drop_ins || self.drop_ins.is_empty(),
            "others' drop-ins were switched off"
        );
    }

    /// Judges each field that left the patch, and notes each that entered it.
    fn follow_patches(&mut self, asked: &Asked, before: &Settings, response: &Response) {
        let after = files::config(&self.node);
        self.patched.retain(|name, patched| before.get(name) == Some(&patched.value));
        for (name, patched) in self.patched.clone() {
            let found = after.get(&name).cloned();
            let is_still_covered =
                asked.settings.contains_key(&name) && found.as_ref() == Some(&patched.value);
            if asked.patch.contains_key(&name) || is_still_covered && patched.before.is_none() {
                continue;
            }
            let is_warned = response.findings().any(|finding| {
                finding["code"] == "cluster-value-unknown"
                    && finding["message"].as_str().unwrap().contains(&name)
            });
            let mut allowed = match patched.before {
                _ if is_warned && !asked.gives_cluster_config => vec![None],
                before if asked.gives_cluster_config && !patched.is_hand_edit => {
                    // A value that the cluster does not have may have been a hand edit, so it may come back.
                    let clusters = self.cluster.get(&name).cloned();
                    before.filter(|_| clusters.is_none()).into_iter().chain([clusters]).collect()
                }
                // An upgrade with patches hides the cluster's newer value, so the earlier one is right too.
                before => before.into_iter().chain([self.config.get(&name).cloned()]).collect(),
            };
            // The file may have lacked the field because of that removal, not because of a hand edit.
            if asked.gives_cluster_config && self.warned.contains(&name) {
                allowed.push(self.cluster.get(&name).cloned());
            }
            self.warned.extend(is_warned.then(|| name.clone()));
            assert!(
                allowed.contains(&found),
                "{name} went back to {found:?}, not {allowed:?}: {}",
                asked.options
            );
            self.patched.remove(&name);
            self.config.remove(&name);
            self.config.extend(found.map(|found| (name, found)));
        }
        for (name, value) in &asked.patch {
            let is_hand_edit = asked.gives_cluster_config && before.get(name) != self.cluster.get(name);
            let new = Patched { value: value.clone(), before: Some(before.get(name).cloned()), is_hand_edit };
            self.patched.entry(name.clone()).or_insert(new).value = value.clone();
        }
    }

    fn rollback(&mut self) {
        let texts = |node: &Node| BTreeMap::from(WRITTEN.map(|path| (path, node.read(path))));
        let mut expected = texts(&self.node);
        let response = self.node.rollback();
        if response["ok"] == false {
            assert!(
                response.codes("error").iter().all(|code| *code == "stale-rollback"),
                "{:#}",
                response["findings"]
            );
            let files = &self.last_change.as_ref().unwrap().files;
            assert!(files.iter().any(|(path, _, after)| expected[path] != *after), "nothing is stale");
        } else if let Some(change) = self.last_change.take() {
            for (path, before, after) in change.files {
                assert!([&before, &after].contains(&&expected[path]), "a later edit of {path} was undone");
                expected.insert(path, before);
                if path == CONFIG {
                    self.config = change.config.clone();
                }
            }
            self.patched = change.patched;
        }
        assert_eq!(texts(&self.node), expected);
    }

    fn reset_and_join(&mut self, request: &Request) {
        kubeadm::reset(&self.node);
        self.config = self.cluster.clone();
        self.flags.retain(|name, _| name == "container-runtime-endpoint");
        let mut asked = self.fill_in(request);
        if self.run(&asked).is_none() {
            asked = self.fill_in(&Request { settings: BTreeMap::new(), ..request.clone() });
            self.run(&asked).unwrap();
        }
        kubeadm::join(&self.node, &self.cluster);
        let hidden = |value: &String| Patched { value: value.clone(), before: None, is_hand_edit: false };
        self.patched = asked.patch.iter().map(|(name, value)| (name.clone(), hidden(value))).collect();
        self.last_change = None;
        let joined_with = files::effective(&self.node);
        self.apply(&asked);
        assert_eq!(files::effective(&self.node), joined_with, "the join did not deliver the request");
    }
}
