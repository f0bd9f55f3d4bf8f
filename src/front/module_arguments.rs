//! The arguments of an Ansible task that are not options of the request.

use std::path::PathBuf;
use std::time::Duration;

use super::cli::seconds;
use crate::cluster::pods::Consent;
use crate::commands::Converge;
use crate::document::{Content, Map, Value};
use crate::finding::{Code, Place, Report};
use crate::plan::{DrainPolicy, Policy};
use crate::request::Layers;

/// Takes each argument that it reads out of the map, which leaves the request.
pub struct Arguments<'a> {
    pub given: &'a mut Map,
    pub report: &'a mut Report,
}

impl Arguments<'_> {
    /// What has not been taken. `None` if an argument was refused.
    pub fn request(self) -> Option<Layers> {
        let (mut layers, is_refused) = (Layers::default(), self.report.refuses());
        layers.add(Content::Map(std::mem::take(self.given)).into(), self.report);
        (!is_refused).then_some(layers)
    }

    /// `kind` ends the sentence "Give ...".
    pub fn take<T>(&mut self, name: &str, kind: &str, parse: impl FnOnce(&Value) -> Option<T>) -> Option<T> {
        let value = self.given.remove(name).filter(|value| !value.is_null() && value.word() != Some(""))?;
        let parsed = parse(&value);
        if parsed.is_none() {
            let message = format!("{name} cannot be {}.", value.describe());
            self.report.error(Code::InvalidOption, &Place::option(name), message, format!("Give {kind}."));
        }
        parsed
    }

    pub fn switch(&mut self, name: &str, usual: bool) -> bool {
        self.take(name, "true or false", Value::boolean).unwrap_or(usual)
    }

    fn time(&mut self, name: &str) -> Option<Duration> {
        self.take(name, "a number of seconds", |value| seconds(value.word()?).ok())
    }

    pub fn path(&mut self, name: &str, kind: &str) -> Option<PathBuf> {
        self.take(name, kind, |path| path.word().map(PathBuf::from))
    }

    pub fn kubeconfig(&mut self) -> Option<PathBuf> {
        self.path("kubeconfig", "the path of a kubeconfig")
    }

    pub fn drain(&mut self, usual: bool) -> Option<DrainPolicy> {
        let consent = Consent {
            unmanaged: self.switch("force", false),
            local_data: self.switch("delete_emptydir_data", false),
        };
        let timeout = self.time("drain_timeout");
        self.switch("drain", usual).then_some(DrainPolicy::new(consent, timeout))
    }

    pub fn converge(&mut self) -> Converge {
        let usual = Policy::default();
        let policy = Policy {
            join: self.switch("join", usual.join),
            restart: self.switch("restart", usual.restart),
            refresh: self.switch("refresh", usual.refresh),
            retry: self.switch("retry", usual.retry),
            upgrade: self.switch("upgrade", usual.upgrade),
            drain: self.drain(false),
            join_timeout: self.time("join_timeout"),
            health_timeout: self.time("health_timeout").unwrap_or(usual.health_timeout),
            health_period: self.time("health_period").unwrap_or(usual.health_period),
        };
        let names = |value: &Value| value.items().iter().map(|name| name.text().map(str::to_owned)).collect();
        let variables = self.take("_kubejoin_variables", "a list of names", names);
        Converge {
            policy,
            kubeconfig: self.kubeconfig(),
            token_follows: self.switch("token_follows", false),
            admin_follows: self.switch("admin_follows", false),
            variables,
        }
    }
}
