//! What in containerd's config keeps it from serving the kubelet, or from starting a pod.

use toml_edit::Value;

use super::config::{Config, Location, declared_version, highest_version};
use super::cri::{DEFAULT_NAME, Handler, OLD_DRIVER_KEY, OLD_SHIM, RUNC, RUNC_SHIM};
use super::plugin_names::{self, DISABLED, LISTS, LONG_NAME, SHORT_NAME, long_name};
use crate::catalog::RuntimeTrait;
use crate::finding::Source;
use crate::runtime::{Harm, RuntimeFault};

/// The shims that 2.0 removed.
const REMOVED_SHIMS: [&str; 2] = [OLD_SHIM, "io.containerd.runc.v1"];
/// The parts of 1.x's CRI table that 2.x has elsewhere.
const MOVED_KEYS: [&str; 4] = ["containerd", "sandbox_image", "registry", "cni"];

pub struct Faults<'a> {
    config: Config<'a>,
    pub found: Vec<RuntimeFault>,
    /// The values that repair some of them. Names and versions are repaired apart from these.
    pub repairs: Vec<(Location, Value)>,
}

impl<'a> Faults<'a> {
    pub fn of(config: Config<'a>) -> Self {
        let mut faults = Self { config, found: Vec::new(), repairs: Vec::new() };
        for file in 0..config.files.len() {
            faults.check_version(file);
            faults.check_names(file);
        }
        // What the rest means is open until containerd accepts the files.
        if faults.found.iter().all(|fault| fault.harm != Harm::NoDaemon) {
            (0..config.files.len()).for_each(|file| faults.check_ignored_tables(file));
            let handlers = config.handlers();
            faults.check_default(&handlers);
            handlers.iter().for_each(|handler| faults.check_handler(handler));
            faults.check_registry();
        }
        faults
    }

    fn add(&mut self, at: &Location, harm: Harm, problem: String, remedy: &str) -> &mut RuntimeFault {
        let file = &self.config.files[at.file];
        let (source, last) = (Source::new(&file.path, file.line(&at.path())), self.found.len());
        self.found.push(RuntimeFault {
            source,
            harm,
            problem,
            remedy: remedy.to_owned(),
            is_repairable: false,
        });
        &mut self.found[last]
    }

    fn repair_last(&mut self, at: Location, value: impl Into<Value>) {
        self.found.iter_mut().rev().take(1).for_each(|fault| fault.is_repairable = true);
        self.repairs.push((at, value.into()));
    }

    fn check_version(&mut self, file: usize) {
        let (config, at) = (self.config, Location::new(file, &["version"]));
        let (version, newest) = (declared_version(&config.files[file]), config.newest_version());
        let first = config.files.iter().map(declared_version).find(|version| *version != 0).unwrap_or(0);
        if config.get(&at).is_some_and(|item| !item.is_integer()) {
            self.add(&at, Harm::NoDaemon, "version is not a number".into(), "Write it like `version = 2`");
        } else if version > newest {
            // Before 2.3 only the version of the last file that gives one is checked.
            let is_checked = config.has(RuntimeTrait::MigratesEachFile)
                || config.files[file + 1..].iter().all(|later| declared_version(later) == 0);
            let is_refused = is_checked && config.has(RuntimeTrait::RefusesNewerConfig);
            let harm = if is_refused { Harm::NoDaemon } else { Harm::Ignored };
            let problem = format!("config version {version} is newer than this containerd's, {newest}");
            self.add(
                &at,
                harm,
                problem,
                &format!("Upgrade containerd, or write the file in version {newest}"),
            );
        } else if version > first && config.has(RuntimeTrait::MigratesEachFile) {
            let problem = format!("this import has config version {version}, above the main file's {first}");
            self.add(&at, Harm::NoDaemon, problem, "Give every file the same version and layout");
        }
    }

    fn check_names(&mut self, file: usize) {
        let (config, plugins) = (self.config, Location::new(file, &["plugins"]));
        let takes_short = config.takes_short_names(file);
        let is_refused =
            |name: &str| !takes_short && name.split('.').count() < if config.is_1x() { 4 } else { 2 };
        let disables_cri = |name: &str| match config.is_1x() {
            true => name == if takes_short { SHORT_NAME } else { LONG_NAME },
            false => plugin_names::is_cri(name),
        };
        let listed = LISTS.into_iter().flat_map(|list| {
            config.files[file].strings(list).map(move |name| (name, Location::new(file, &[list])))
        });
        let tables = config.keys(&plugins).into_iter().filter(|_| config.is_1x());
        for (name, at) in listed.chain(tables.map(|name| (name, plugins.join(&[name])))) {
            let (key, long) = (&at.keys[0], long_name(name));
            let is_disabled = key == DISABLED;
            if is_refused(name) {
                let problem =
                    format!("{key} has {name:?}, which is not a plugin's name from config version 2 on");
                let remedy = match name {
                    SHORT_NAME if is_disabled => format!("Take it out of {DISABLED}"),
                    _ if long == name => "Give the plugin's full name".to_owned(),
                    _ => format!("Write {long:?}"),
                };
                self.add(&at, Harm::NoDaemon, problem, &remedy).is_repairable = long != name;
            } else if is_disabled && disables_cri(name) {
                let problem = format!("{DISABLED} has {name:?}");
                self.add(&at, Harm::NoCri, problem, "Take it out of that list").is_repairable = true;
            }
        }
    }

    fn check_ignored_tables(&mut self, file: usize) {
        let config = self.config;
        for name in [SHORT_NAME, LONG_NAME].into_iter().filter(|name| !config.old_names(file).contains(name))
        {
            let table = Location::new(file, &["plugins", name]);
            if let Some(key) = MOVED_KEYS.into_iter().find(|key| config.is_set(&table.join(&[key]))) {
                let is_repairable = highest_version(config.files) < 3;
                let remedy = match is_repairable {
                    true => format!("Give the config `version = 2`, and call the plugin {LONG_NAME:?}"),
                    false => "Move them to where `containerd config default` has them".to_owned(),
                };
                let problem =
                    format!("the settings of {name:?} are not in the layout of the config's version");
                self.add(&table.join(&[key]), Harm::Ignored, problem, &remedy).is_repairable = is_repairable;
            }
        }
    }

    fn check_default(&mut self, handlers: &[Handler]) {
        let config = self.config;
        let default = handlers.iter().find(|handler| handler.is_default);
        if default.is_none() {
            let name = config.default_name();
            let table = config.new_handler(&name);
            let problem = format!("default_runtime_name is {name:?}, and runtimes has no such handler");
            let at = config.runtime_setting(&DEFAULT_NAME).unwrap_or_else(|| table.clone());
            self.add(&at, Harm::NoCri, problem, "Add its table with a runtime_type, or name another handler");
            if name == RUNC {
                self.repair_last(table.join(&["runtime_type"]), RUNC_SHIM);
            }
        }
        if config.is_1x() && default.is_none_or(|handler| handler.shim.as_deref() != Some(OLD_SHIM)) {
            let turned_on = |keys: &[&str]| config.runtime_setting(keys).filter(|at| config.is_true(at));
            if let Some(at) = turned_on(&[OLD_DRIVER_KEY]) {
                self.only_for_old_shim(&at, "Remove it, and set SystemdCgroup in the options of runc");
                self.repair_last(at, false);
            }
            if let Some(at) = turned_on(&["containerd", "no_pivot"]) {
                self.only_for_old_shim(&at, "Remove it, and set NoPivotRoot in the options of runc");
            }
        }
    }

    fn only_for_old_shim(&mut self, at: &Location, remedy: &str) {
        let problem = format!("{} is only for the shim {OLD_SHIM}", at.keys[at.keys.len() - 1]);
        self.add(at, Harm::NoCri, problem, remedy);
    }

    fn check_handler(&mut self, handler: &Handler) {
        let (config, name) = (self.config, &handler.name);
        let harm = if handler.is_default { Harm::NoPods } else { Harm::SomePods };
        let shim_at = config.find(&handler.tables, &["runtime_type"]);
        let shim_at = shim_at.unwrap_or_else(|| handler.home.join(&["runtime_type"]));
        let use_runc = format!("For runc, set runtime_type = {RUNC_SHIM:?} in its table");
        match handler.shim.as_deref() {
            None => {
                self.add(&shim_at, harm, format!("the handler {name:?} has no runtime_type"), &use_runc);
                if handler.runs_runc {
                    self.repair_last(shim_at, RUNC_SHIM);
                }
            }
            Some(shim) if !config.is_1x() && REMOVED_SHIMS.contains(&shim) => {
                let problem = format!("the handler {name:?} has the shim {shim}, which containerd 2 lacks");
                self.add(&shim_at, harm, problem, &use_runc);
            }
            Some(_) => {}
        }
        if handler.runs_runc && handler.driver.is_none() {
            let problem = format!("SystemdCgroup of the handler {name:?} is not a boolean");
            self.add(&handler.driver_at, harm, problem, "Write true or false, without quotes")
                .is_repairable = true;
        }
        if config.is_1x() && handler.shim.as_deref() != Some(OLD_SHIM) {
            for (key, option) in [("runtime_engine", "BinaryName"), ("runtime_root", "Root")] {
                if let Some(at) = config.find(&handler.tables, &[key]).filter(|at| config.text(at).is_some())
                {
                    self.only_for_old_shim(
                        &at,
                        &format!("Remove it, and set {option} in the handler's options"),
                    );
                }
            }
        }
    }

    fn check_registry(&mut self) {
        let config = self.config;
        let tables = config.image_tables("registry");
        let (clash, other_remedy) = match config.find(&tables, &["registry", "config_path"]) {
            Some(at) if config.text(&at).is_some() => ("config_path", "remove config_path"),
            None if config.has(RuntimeTrait::DefaultConfigPath) => {
                ("this containerd's default config_path", "set config_path = \"\"")
            }
            _ => return,
        };
        let entries = |key| {
            let maps = tables.iter().map(move |table| table.join(&["registry", key]));
            maps.flat_map(|map| config.keys(&map).into_iter().map(move |host| map.join(&[host])))
        };
        let tls =
            entries("configs").map(|host| host.join(&["tls"])).find(|at| config.is_1x() && config.is_set(at));
        for (key, at) in [("mirrors", entries("mirrors").next()), ("configs.tls", tls)] {
            if let Some(at) = at {
                let remedy = format!(
                    "Move {key} into the request or into hosts.toml files under config_path, or {other_remedy}"
                );
                self.add(&at, Harm::NoCri, format!("registry has both {key} and {clash}"), &remedy);
            }
        }
    }
}
