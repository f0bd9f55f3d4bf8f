//! The test of one sandbox, and what the runtime's words mean when it fails.

use crate::finding::{Code, Finding, Place, Severity, listed};
use crate::types::{CgroupDriver, DOCKER_HUB_HOST, Registries, Socket, registry_of};

pub struct SandboxTest {
    pub socket: Socket,
    /// These two are for a runtime that does not tell its own.
    pub cgroup_driver: Option<CgroupDriver>,
    pub pause_image: Option<String>,
    pub registries: Registries,
    pub is_allowed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    OciRuntime,
    /// The mirrors lack the image, and what failed then is the registry itself.
    NotMirrored,
    NoSuchImage,
    ProxyLogin,
    Proxy,
    NoTls,
    Certificate,
    Credentials,
    Name,
    Unreachable,
    Unknown,
}

impl Cause {
    /// Whether a server has answered, and the request's own CA or password is at fault.
    pub fn is_certain(self) -> bool {
        matches!(self, Self::ProxyLogin | Self::NoTls | Self::Certificate | Self::Credentials)
    }
}

/// A runtime gives a cause only in the text of its error. The first row with a match wins.
const SIGNS: [(Cause, &[&str]); 9] = [
    (Cause::OciRuntime, &["oci runtime", "shim", "container create failed", "containerd task"]),
    (Cause::ProxyLogin, &["proxy authentication required"]),
    (Cause::Proxy, &["proxyconnect"]),
    (Cause::NoTls, &["http response to https client"]),
    (Cause::Certificate, &["x509:", "tls: "]),
    (
        Cause::Credentials,
        &[
            "unauthorized",
            "authorization failed",
            "authentication required",
            "403 forbidden",
            "access denied",
        ],
    ),
    (Cause::NoSuchImage, &["not found", "manifest unknown", "name unknown"]),
    (Cause::Name, &["lookup ", "no such host"]),
    (Cause::Unreachable, &["dial tcp", "timeout", "deadline exceeded", "connection reset", ": eof"]),
];

/// A failure to pull an image, or to start a sandbox with it.
pub struct SandboxFailure<'a> {
    pub said: &'a str,
    /// `None` if only the runtime knows it.
    pub image: Option<&'a str>,
    pub registries: &'a Registries,
}

impl SandboxFailure<'_> {
    pub fn cause(&self) -> Cause {
        // What is in quotes is a name, which can hold any word.
        let words = self.said.split('"').step_by(2).collect::<String>().to_lowercase();
        let row = SIGNS.iter().find(|(_, signs)| signs.iter().any(|sign| words.contains(sign)));
        let cause = row.map_or(Cause::Unknown, |(cause, _)| *cause);
        if cause != Cause::OciRuntime && self.has_passed_mirrors() {
            return Cause::NotMirrored;
        }
        match self.proxys_answer() {
            Some(answer) if answer == "Unauthorized" || cause == Cause::ProxyLogin => Cause::ProxyLogin,
            Some(_) => Cause::Proxy,
            None => cause,
        }
    }

    fn image(&self) -> Option<&str> {
        let named = self.said.split_once("image \"").and_then(|(_, rest)| rest.split('"').next());
        named.or(self.image)
    }

    /// The host of the first URL in the text.
    fn host(&self) -> Option<&str> {
        let (_, rest) = self.said.split_once("https://").or_else(|| self.said.split_once("http://"))?;
        rest.split(['/', '"', ' ']).next()
    }

    /// containerd 1.x passes over a mirror that lacks the image, and reports only what came after.
    fn has_passed_mirrors(&self) -> bool {
        let (Some(registry), Some(host)) = (self.image().map(registry_of), self.host()) else { return false };
        let mirrors = self.registries.mirrors_of(registry);
        !mirrors.is_empty()
            && (host == registry || host == DOCKER_HUB_HOST)
            && mirrors.iter().all(|mirror| mirror.host != host)
    }

    /// Go gives a proxy's refusal as nothing but its status text, after the URL.
    fn proxys_answer(&self) -> Option<&str> {
        let (request, answer) = self.said.rsplit_once("\": ")?;
        let is_status_text =
            answer.starts_with(char::is_uppercase) && answer != "EOF" && !answer.contains(':');
        (is_status_text && request.rsplit('"').next()?.starts_with("http")).then_some(answer)
    }

    pub fn finding(&self) -> Finding {
        let image =
            self.image().map_or("the pause image".to_owned(), |image| format!("the pause image {image}"));
        let registry = self.image().map(registry_of).unwrap_or("the registry");
        let mirrors = self.registries.mirrors_of(registry);
        let host = self.host().or(self.only_host(registry)).unwrap_or("the registry or its mirror");
        let mut asked: Vec<&str> = mirrors.iter().map(|mirror| mirror.host.as_str()).collect();
        let cause = self.cause();
        if cause == Cause::NoSuchImage && (asked.is_empty() || self.registries.falls_back()) {
            asked.push(registry);
        }
        let (option, why, help) = match cause {
            Cause::OciRuntime => (
                "",
                "The OCI runtime does not start a sandbox".to_owned(),
                "Check that runc or crun is installed, and suits this kernel and the cgroup driver.".to_owned(),
            ),
            Cause::NotMirrored | Cause::NoSuchImage => (
                "pause_image",
                format!("There is no such image as {image} at {}", listed(asked, "or")),
                "Correct pause_image, or push the image there. If it arrives later, allow sandbox-failed.".to_owned(),
            ),
            Cause::ProxyLogin => (
                "runtime_proxy",
                format!("The proxy does not take the runtime's user and password, so {image} cannot be pulled"),
                "Correct them in the URL in runtime_proxy.".to_owned(),
            ),
            Cause::Proxy => (
                "runtime_proxy",
                format!("The proxy does not connect the runtime to {host}, so {image} cannot be pulled"),
                format!("Correct runtime_proxy, or put {host} in its no_proxy."),
            ),
            Cause::NoTls => (
                "registry_mirrors",
                format!("{host} has no certificate and speaks plain HTTP, so {image} cannot be pulled"),
                format!("Give it in registry_mirrors as http://{host}."),
            ),
            Cause::Certificate => (
                "registry_ca_certs",
                format!("The runtime does not trust the certificate of {host}, so {image} cannot be pulled"),
                "Give its CA in registry_ca_certs. Check also the certificate's host and dates.".to_owned(),
            ),
            Cause::Credentials => (
                "registry_auth",
                format!("The runtime's credentials for {host} are wrong or missing, so {image} cannot be pulled"),
                "Give them in registry_auth. Some registries say the same of an image that they lack.".to_owned(),
            ),
            Cause::Name => (
                "",
                format!("The name {host} does not resolve, so {image} cannot be pulled"),
                "Check its spelling and the node's DNS. Without the internet, give registry_mirrors or runtime_proxy.".to_owned(),
            ),
            Cause::Unreachable => (
                "",
                format!("The runtime cannot reach {host}, so {image} cannot be pulled"),
                "Check the route and the firewall. Without the internet, give registry_mirrors or runtime_proxy.".to_owned(),
            ),
            Cause::Unknown => (
                "",
                "The runtime does not start a sandbox".to_owned(),
                "The runtime's log may say more.".to_owned(),
            ),
        };
        let message = format!("{why}. The runtime says: {}.", self.own_words());
        Finding::new(Severity::Error, Code::SandboxFailed, &Place::option(option), message, help)
    }

    /// The host that a pull asks first, where that is sure to be the one at fault.
    fn only_host<'h>(&'h self, registry: &'h str) -> Option<&'h str> {
        match self.registries.mirrors_of(registry) {
            [] => Some(registry),
            [only] => Some(&only.host),
            _ => None,
        }
    }

    /// Without the layers that only repeat what has failed.
    fn own_words(&self) -> &str {
        let mut rest = self.said.trim_end_matches('.');
        while let Some((layer, inner)) = rest.split_once(": ")
            && layer.starts_with("failed to ")
        {
            rest = inner;
        }
        rest
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PULL: &str =
        r#"failed to get sandbox image "registry.k8s.io/shim:1": failed to resolve reference "x""#;
    const TO_MIRROR: &str = r#"failed to do request: Head "https://mirror.example/v2/shim/manifests/1""#;
    const TO_REGISTRY: &str = r#"failed to do request: Head "https://registry.k8s.io/v2/shim/manifests/1""#;

    #[test]
    fn the_cause_is_told_from_containerds_words() {
        let no_name = "dial tcp: lookup a.example on 127.0.0.1:53: read: connection refused";
        let cases = [
            (format!("{TO_MIRROR}: {no_name}"), Cause::Name),
            (format!("{TO_REGISTRY}: {no_name}"), Cause::NotMirrored),
            (format!("{TO_REGISTRY}: Access violation"), Cause::NotMirrored),
            ("registry.k8s.io/pause:9: not found".to_owned(), Cause::NoSuchImage),
            (format!("{TO_MIRROR}: dial tcp 192.0.2.1:443: connect: connection refused"), Cause::Unreachable),
            (format!("{TO_MIRROR}: EOF"), Cause::Unreachable),
            (format!("{TO_MIRROR}: x509: certificate signed by unknown authority"), Cause::Certificate),
            (format!("{TO_MIRROR}: http: server gave HTTP response to HTTPS client"), Cause::NoTls),
            (
                "unexpected status from HEAD request to https://mirror.example/v2: 401 Unauthorized"
                    .to_owned(),
                Cause::Credentials,
            ),
            (
                "pull access denied, repository does not exist: authorization failed".to_owned(),
                Cause::Credentials,
            ),
            (format!("{TO_MIRROR}: Unauthorized"), Cause::ProxyLogin),
            (format!("{TO_MIRROR}: Proxy Authentication Required"), Cause::ProxyLogin),
            (format!("{TO_MIRROR}: Not Found"), Cause::Proxy),
            (format!("{TO_MIRROR}: proxyconnect tcp: {no_name}"), Cause::Proxy),
            (
                r#"OCI runtime create failed: exec: "runc": executable file not found"#.to_owned(),
                Cause::OciRuntime,
            ),
            ("no space left on device".to_owned(), Cause::Unknown),
        ];
        let mirrors = [("registry.k8s.io".to_owned(), vec!["mirror.example".parse().unwrap()])].into();
        let registries = Registries { mirrors, ..Registries::default() };
        for (said, cause) in cases {
            let said = format!("{PULL}: {said}");
            let failure = SandboxFailure { said: &said, image: None, registries: &registries };
            assert_eq!(failure.cause(), cause, "{said}");
        }
    }
}
