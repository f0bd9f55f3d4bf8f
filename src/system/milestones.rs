//! How far a connection has come. ureq's timeout does not tell a silent address from a handshake that stalls.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ureq::http::Uri;
use ureq::unversioned::transport::{
    ConnectProxyConnector, ConnectionDetails, Connector, RustlsConnector, TcpConnector, Transport,
};

pub struct Milestones {
    /// The TCP connection, or the tunnel through a proxy.
    pub opened: Milestone,
    /// The TLS handshake.
    pub secured: Milestone,
}

impl Milestones {
    pub fn on_way_to(server: &Uri) -> Self {
        let milestone = || Milestone { server: server.clone(), is_passed: Arc::default() };
        Self { opened: milestone(), secured: milestone() }
    }

    /// ureq's usual steps, with the milestones between them.
    pub fn connector(&self) -> impl Connector {
        ().chain(ConnectProxyConnector::default())
            .chain(TcpConnector::default())
            .chain(self.opened.clone())
            .chain(RustlsConnector::default())
            .chain(self.secured.clone())
    }
}

#[derive(Clone, Debug)]
pub struct Milestone {
    server: Uri,
    is_passed: Arc<AtomicBool>,
}

impl Milestone {
    pub fn is_passed(&self) -> bool {
        self.is_passed.load(Ordering::Relaxed)
    }
}

impl<In: Transport> Connector<In> for Milestone {
    type Out = In;

    fn connect(&self, details: &ConnectionDetails, so_far: Option<In>) -> Result<Option<In>, ureq::Error> {
        // The connection to a proxy takes the same steps.
        if details.uri.authority() == self.server.authority() {
            self.is_passed.store(true, Ordering::Relaxed);
        }
        Ok(so_far)
    }
}
