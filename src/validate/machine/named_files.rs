//! Files that a setting names, or that limit it.

use crate::catalog::{field, flag};
use crate::files::paths::{self, CA_CERTIFICATE, UPSTREAM_RESOLV_CONF};
use crate::files::{FileError, Files};
use crate::finding::{Code, Place, Report, Stops};
use crate::node::hardware;
use crate::observe::Observed;
use crate::resolve::Worker;
use crate::systemd::conf_files::conf_lines;
use crate::types::Duration;
use crate::validate::relative_paths::resolved;

const NEEDED: [&str; 6] = [
    field::AUTHENTICATION_X509_CLIENT_CA_FILE,
    field::TLS_CERT_FILE,
    field::TLS_PRIVATE_KEY_FILE,
    flag::CLOUD_CONFIG,
    flag::IMAGE_CREDENTIAL_PROVIDER_CONFIG,
    flag::IMAGE_CREDENTIAL_PROVIDER_BIN_DIR,
];

/// On an image only what the request names is looked for.
pub fn exist(worker: &Worker, observed: &Observed, report: &mut Report) -> Result<(), FileError> {
    let effective = worker.effective();
    let is_running = hardware::is_running(&observed.files)?;
    // Only an in-tree cloud provider opens the cloud config.
    let is_opened = |name: &str| {
        name != flag::CLOUD_CONFIG
            || !["", "external"].contains(&effective.text(flag::CLOUD_PROVIDER).as_str())
    };
    let moved_ca = worker.join.as_ref().and_then(|join| join.ca_cert_path.as_deref());
    let settings = NEEDED.into_iter().filter(|name| {
        worker.settings.contains_key(*name)
            || moved_ca.is_some() && *name == field::AUTHENTICATION_X509_CLIENT_CA_FILE
            || is_running && effective.is_given(name) && is_opened(name)
    });
    let discovery = worker.join.as_ref().and_then(|join| join.trust.file.as_deref());
    let of_kubelet = settings.map(|name| {
        (resolved(name, effective), effective.place(name), is_opened(name).then_some(Stops::Kubelet))
    });
    for (path, at, stops) in of_kubelet
        .chain(discovery.map(|path| (path.to_owned(), Place::option("discovery_file"), Some(Stops::Join))))
    {
        let comes_with_join = worker.join.is_some() && path == moved_ca.unwrap_or(CA_CERTIFICATE);
        if path.starts_with('/') && !comes_with_join && !observed.files.exists(&path)? {
            let message = format!("The node has no {path}, and without it the join or the kubelet fails.");
            let help = match moved_ca.filter(|_| path == CA_CERTIFICATE) {
                Some(written) => format!(
                    "The join writes the CA only to {written}. Set clientCAFile to that, or put a copy there."
                ),
                None => "Put it there before the join or the next restart.".to_owned(),
            };
            let finding = report.warn(Code::MissingFile, &at, message, help);
            if let Some(stops) = stops {
                finding.stops(stops);
            }
        }
    }
    Ok(())
}

pub fn resolver(worker: &Worker, observed: &Observed, report: &mut Report) -> Result<(), FileError> {
    const NAME: &str = field::RESOLV_CONF;
    let effective = worker.effective();
    let files = &observed.files;
    let path = resolved(NAME, effective);
    let at = effective.place(NAME);
    // Before the join, kubeadm has yet to choose one that suits systemd-resolved.
    if !path.starts_with('/') || !effective.is_given(NAME) && !worker.is_joined() {
        return Ok(());
    }
    let Some(text) = files.lossy_text(&path).known()? else {
        let message = format!(
            "{NAME} is {path}, which the node does not have. The kubelet runs, but no pod can start."
        );
        report
            .warn(
                Code::MissingFile,
                &at,
                message,
                "Name a file that exists, or start the service that writes this one.",
            )
            .about(NAME);
        return Ok(());
    };
    let servers: Vec<&str> = text
        .lines()
        .filter_map(|line| line.trim().strip_prefix("nameserver")?.split_whitespace().next())
        .collect();
    if !servers.is_empty()
        && servers
            .iter()
            .all(|server| server.parse::<std::net::IpAddr>().is_ok_and(|server| server.is_loopback()))
    {
        let message = format!(
            "{path} lists only {}, which a pod cannot reach. CoreDNS would ask itself, and stop.",
            servers.join(" and ")
        );
        let other = if files.exists(UPSTREAM_RESOLV_CONF)? {
            UPSTREAM_RESOLV_CONF
        } else {
            "a file with the real name servers"
        };
        report.note(Code::InvalidNodeFile, &at, message, format!("Set {NAME} to {other}."));
    }
    Ok(())
}

/// The kubelet raises logind's limit in 99-kubelet.conf, which a file that sorts later undoes.
pub fn shutdown_delay(worker: &Worker, observed: &Observed, report: &mut Report) -> Result<(), FileError> {
    let effective = worker.effective();
    let by_priority = effective.get(field::SHUTDOWN_GRACE_PERIOD_BY_POD_PRIORITY);
    let (name, seconds) = match by_priority.as_array().filter(|periods| !periods.is_empty()) {
        Some(periods) => (
            field::SHUTDOWN_GRACE_PERIOD_BY_POD_PRIORITY,
            periods
                .iter()
                .filter_map(|period| period["shutdownGracePeriodSeconds"].as_i64())
                .fold(0, i64::saturating_add),
        ),
        None => (
            field::SHUTDOWN_GRACE_PERIOD,
            effective.duration(field::SHUTDOWN_GRACE_PERIOD).0 / Duration::SECOND.0,
        ),
    };
    let lines = conf_lines(&observed.files, "systemd/logind.conf.d")?;
    let last = lines
        .iter()
        .rfind(|line| line.key == "InhibitDelayMaxSec")
        .filter(|line| paths::file_name(&line.source.file) > "99-kubelet.conf");
    if let Some((line, limit)) =
        last.and_then(|line| Some((line, time_span(&line.value)?))).filter(|(_, limit)| *limit < seconds)
    {
        let message = format!(
            "{} keeps logind's InhibitDelayMaxSec at {limit} seconds, below the {seconds} of {name}. The kubelet then does not delay a shutdown at all.",
            line.source
        );
        let help = format!(
            "Set InhibitDelayMaxSec={seconds} in a file of /etc/systemd/logind.conf.d that has the same name or sorts later."
        );
        report.warn(Code::Overridden, &effective.place(name), message, help).about(name);
    }
    Ok(())
}

/// Whole seconds, from systemd's `30`, `30s` or `1min 30sec`. `None` for `infinity`.
fn time_span(text: &str) -> Option<i64> {
    let units = [
        ("minutes", "m"),
        ("minute", "m"),
        ("min", "m"),
        ("seconds", "s"),
        ("second", "s"),
        ("sec", "s"),
        (" ", ""),
    ];
    let go = units.iter().fold(text.to_owned(), |text, (long, short)| text.replace(long, short));
    go.parse().ok().or_else(|| Some(go.parse::<Duration>().ok()?.0 / Duration::SECOND.0))
}
