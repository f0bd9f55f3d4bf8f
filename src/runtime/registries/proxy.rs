//! The proxy variables of the daemon that pulls images.

use super::RegistryRefusal;
use crate::files::{FileError, Files, PlannedFiles};
use crate::finding::{Code, Source};
use crate::node::BANNER;
use crate::runtime::RuntimeEdit;
use crate::systemd::Service;
use crate::types::{Invalid, Proxy, ProxyUrl, Runtime};

/// Named to sort after other drop-ins, since the last environment file wins.
pub const DROP_IN: &str = "zz-kubejoin-proxy.conf";
/// Any user can read an `Environment=` line with `systemctl show`, and a proxy's URL can hold a password.
pub const VARIABLES_FILE: &str = "zz-kubejoin-proxy.env";

pub fn paths(runtime: Runtime) -> [String; 2] {
    [VARIABLES_FILE, DROP_IN]
        .map(|name| format!("/etc/systemd/system/{}.service.d/{name}", runtime.puller().unit))
}

fn variables(proxy: &Proxy) -> Vec<(&'static str, String)> {
    let mut variables = Vec::new();
    variables.extend(proxy.http.as_ref().map(|url| ("HTTP_PROXY", ProxyUrl::reveal(url))));
    variables.extend(proxy.https.as_ref().map(|url| ("HTTPS_PROXY", ProxyUrl::reveal(url))));
    variables.push(("NO_PROXY", proxy.no_proxy.join(",")));
    variables
}

pub fn files(node: &dyn Files, runtime: Runtime, proxy: &Proxy) -> Result<Vec<RuntimeEdit>, RegistryRefusal> {
    let [variables_file, drop_in] = paths(runtime);
    let lines: String = variables(proxy).iter().map(|(name, value)| format!("{name}={value}\n")).collect();
    let own = vec![
        RuntimeEdit::of_registry_file(&variables_file, format!("{BANNER}{lines}")),
        // With the dash, a unit that systemd has yet to reload still starts once the file is removed.
        RuntimeEdit::of_registry_file(
            &drop_in,
            format!("{BANNER}[Service]\nEnvironmentFile=-{variables_file}\n"),
        ),
    ];
    let mut planned = PlannedFiles::over(node);
    for file in &own {
        planned = planned.with(&file.path, Some(&file.content));
    }
    let mut winner = differing(&planned, runtime, proxy)?.pop().map(|(name, at)| format!("{name} in {at}"));
    if runtime == Runtime::Docker && winner.is_none() {
        winner = super::docker::own_proxy(node)?;
    }
    match winner {
        None => Ok(own),
        Some(winner) => Err(RegistryRefusal {
            code: Code::Overridden,
            option: "runtime_proxy",
            invalid: Invalid::new(format!("{winner} would beat runtime_proxy."), "Remove it there."),
        }),
    }
}

/// The variables that others have given the daemon, and that the request's would take the place of.
pub fn replaced_proxy_variables(
    node: &dyn Files,
    runtime: Runtime,
    proxy: &Proxy,
) -> Result<Vec<(&'static str, Source)>, FileError> {
    let others = paths(runtime).iter().fold(PlannedFiles::over(node), |files, path| files.with(path, None));
    let mut replaced = differing(&others, runtime, proxy)?;
    if let Some(service) = Service::read(&others, runtime.puller().unit).known()?
        && let Some(theirs) = service.environment.get("NO_PROXY")
        && theirs.value.split(',').all(|entry| proxy.no_proxy.iter().any(|own| own == entry.trim()))
    {
        replaced.retain(|(name, _)| *name != "NO_PROXY");
    }
    Ok(replaced)
}

fn differing(
    node: &dyn Files,
    runtime: Runtime,
    proxy: &Proxy,
) -> Result<Vec<(&'static str, Source)>, FileError> {
    let Some(service) = Service::read(node, runtime.puller().unit).known()? else { return Ok(Vec::new()) };
    let mut differing = Vec::new();
    for (name, value) in variables(proxy) {
        if let Some(found) = service.environment.get(name)
            && found.value.trim_end_matches('/') != value
        {
            differing.push((name, found.source.clone()));
        }
    }
    Ok(differing)
}
