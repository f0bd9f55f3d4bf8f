//! Files that a setting names.

use crate::catalog::{field, flag};
use crate::files::paths::{CA_CERTIFICATE, UPSTREAM_RESOLV_CONF};
use crate::files::{FileError, Files};
use crate::finding::{Code, Place, Report, Stops};
use crate::node::hardware;
use crate::observe::Observed;
use crate::resolve::Worker;
use crate::validate::pre_start::{Need, excuse};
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
            if stops != Some(Stops::Join) {
                excuse(finding, worker, Need::Path(&path));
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
    // Before the join, kubeadm has yet to choose the one of systemd-resolved, if that runs.
    let kubeadm_chooses = !effective.is_given(NAME) && !worker.is_joined();
    if !path.starts_with('/') || kubeadm_chooses && files.exists(UPSTREAM_RESOLV_CONF)? {
        return Ok(());
    }
    let Some(text) = files.lossy_text(&path).known()? else {
        let message = format!(
            "{NAME} is {path}, which the node does not have. The kubelet runs, but no pod can start."
        );
        let finding = report
            .warn(
                Code::MissingFile,
                &at,
                message,
                "Name a file that exists, or start the service that writes this one.",
            )
            .about(NAME)
            .stops(Stops::Pods)
            .caused_by(&[NAME]);
        excuse(finding, worker, Need::Path(&path));
        return Ok(());
    };
    if kubeadm_chooses {
        return Ok(());
    }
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
