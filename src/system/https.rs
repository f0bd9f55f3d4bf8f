//! One HTTPS request, within a limit on time and size.

use std::sync::Arc;
use std::time::Duration;

use rustls::CertificateError;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use ureq::ProxyProtocol;
use ureq::http::Request;
use ureq::tls::{Certificate, ClientCert, PrivateKey, RootCerts, TlsConfig};
use ureq::unversioned::resolver::DefaultResolver;

use super::milestones::Milestones;
use super::{Answer, ApiError, Authority, Call, Connection, Identity, proxy};

/// The list of a full node's pods comes to a few.
const MOST_MEBIBYTES: u64 = 16;

pub fn send(call: &Call<'_>) -> Result<Answer, ApiError> {
    use_files_and_dns();
    let connection = call.connection;
    let kind = if call.method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
    let mut request = Request::builder()
        .method(call.method)
        .uri(format!("{}{}", connection.server, call.path))
        .header("Content-Type", kind);
    if let Identity::Token(token) = &connection.identity {
        request = request.header("Authorization", format!("Bearer {token}"));
    }
    let request = request
        .body(call.body.map(ToString::to_string).unwrap_or_default())
        .map_err(|_| unsupported("its URL or the token has characters that HTTP does not allow"))?;
    let proxy = connection
        .proxy
        .clone()
        .or_else(|| proxy::for_server(request.uri(), |name| std::env::var(name).ok()));
    let proxy = proxy
        .map(|url| ureq::Proxy::new(&url))
        .transpose()
        .map_err(|_| unsupported("the proxy's URL is not valid"))?;
    if proxy
        .as_ref()
        .is_some_and(|proxy| !matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https))
    {
        return Err(unsupported("kubejoin cannot use a SOCKS proxy"));
    }
    let config = ureq::Agent::config_builder()
        .https_only(true)
        .http_status_as_error(false)
        .max_redirects(0)
        .timeout_global(Some(call.time_limit))
        .user_agent(concat!("kubejoin/", env!("CARGO_PKG_VERSION")))
        .proxy(proxy)
        .tls_config(tls(connection)?);
    let milestones = Milestones::on_way_to(request.uri());
    let failed = |error| match error {
        ureq::Error::Timeout(_) => timed_out(&milestones, call.time_limit),
        other => explained(other),
    };
    let agent = ureq::Agent::with_parts(config.build(), milestones.connector(), DefaultResolver::default());
    let mut response = agent.run(request).map_err(failed)?;
    let header = |name| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
    let retry_after = header("Retry-After").and_then(|seconds| seconds.parse().ok()).map(Duration::from_secs);
    let (status, date) = (response.status().as_u16(), header("Date"));
    let body = response.body_mut().with_config().limit(MOST_MEBIBYTES << 20).read_to_vec().map_err(failed)?;
    Ok(Answer { status, body, retry_after, date })
}

fn tls(connection: &Connection) -> Result<TlsConfig, ApiError> {
    #[expect(deprecated, reason = "it lacks only post-quantum key exchange, which no API server insists on")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let read = |pem: &str| CertificateDer::pem_slice_iter(pem.as_bytes()).flatten().collect::<Vec<_>>();
    let converted = |list: &[CertificateDer<'_>]| {
        list.iter().map(|der| Certificate::from_der(der).to_owned()).collect::<Vec<_>>()
    };
    let roots = match &connection.authority {
        Authority::Anyone => Vec::new(),
        Authority::System => rustls_native_certs::load_native_certs().certs,
        Authority::Pem(pem) => read(pem),
    };
    let client = match &connection.identity {
        Identity::Unsupported => {
            return Err(unsupported("the kubeconfig signs in by a program, a provider or a password"));
        }
        Identity::Certificate { certificate, key } => {
            // ureq panics at a pair that rustls does not take.
            let is_usable = PrivateKeyDer::from_pem_slice(key.as_bytes()).is_ok_and(|key| {
                rustls::sign::CertifiedKey::from_der(read(certificate), key, &provider).is_ok()
            });
            let key = PrivateKey::from_pem(key.as_bytes()).ok().filter(|_| is_usable);
            let key = key.ok_or_else(|| {
                unsupported("the kubeconfig's client certificate and key are not a usable pair")
            })?;
            Some(ClientCert::new_with_certs(&converted(&read(certificate)), key))
        }
        Identity::Anonymous | Identity::Token(_) => None,
    };
    Ok(TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider)
        .root_certs(RootCerts::new_with_certs(&converted(&roots)))
        .disable_verification(matches!(connection.authority, Authority::Anyone))
        .client_cert(client)
        .build())
}

fn unsupported(cause: &str) -> ApiError {
    ApiError::Unsupported(cause.to_owned())
}

fn timed_out(milestones: &Milestones, time_limit: Duration) -> ApiError {
    let seconds = time_limit.as_secs();
    if !milestones.opened.is_passed() {
        return ApiError::Unreachable(format!("no connection was made in {seconds} seconds"));
    }
    let what = if milestones.secured.is_passed() {
        "no whole answer came"
    } else {
        "the TLS handshake did not finish"
    };
    ApiError::Stalled(format!("the connection opens and then stalls, and {what} in {seconds} seconds"))
}

fn explained(error: ureq::Error) -> ApiError {
    use CertificateError::{
        BadSignature, Expired, ExpiredContext, NotValidForName, NotValidForNameContext, NotValidYet,
        NotValidYetContext, UnknownIssuer,
    };
    let of_tls = match &error {
        ureq::Error::Rustls(error) => Some(error),
        ureq::Error::Io(error) => error.get_ref().and_then(|cause| cause.downcast_ref()),
        _ => None,
    };
    if let Some(rustls::Error::InvalidCertificate(fault)) = of_tls {
        return match fault {
            Expired | ExpiredContext { .. } => {
                ApiError::OutOfDate("by this machine's clock its certificate has expired".into())
            }
            NotValidYet | NotValidYetContext { .. } => {
                ApiError::OutOfDate("by this machine's clock its certificate is not valid yet".into())
            }
            UnknownIssuer | BadSignature => {
                ApiError::Untrusted("its certificate is not signed by the expected CA".into())
            }
            NotValidForName | NotValidForNameContext { .. } => {
                ApiError::Untrusted("its certificate is not valid for this name or address".into())
            }
            other => ApiError::Untrusted(other.to_string()),
        };
    }
    ApiError::Unreachable(match error {
        ureq::Error::BodyExceedsLimit(_) => format!("its answer is larger than {MOST_MEBIBYTES} MiB"),
        ureq::Error::Io(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
            "it closed the connection before its answer was whole".into()
        }
        ureq::Error::Io(error) => error.to_string(),
        ureq::Error::BadUri(_) | ureq::Error::RequireHttpsOnly(_) => "its URL is not valid".into(),
        other => other.to_string(),
    })
}

/// A static glibc would load the machine's other name services, which were built for another glibc.
/// kubeadm too looks only at /etc/hosts and DNS.
#[cfg_attr(target_env = "gnu", expect(unsafe_code, reason = "glibc has no other way to choose them"))]
fn use_files_and_dns() {
    #[cfg(target_env = "gnu")]
    {
        use std::ffi::{c_char, c_int};
        unsafe extern "C" {
            fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
        }
        static ONCE: std::sync::Once = std::sync::Once::new();
        // SAFETY: both are C strings that live for ever, and no lookup runs before the first call ends.
        ONCE.call_once(|| _ = unsafe { __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr()) });
    }
}
