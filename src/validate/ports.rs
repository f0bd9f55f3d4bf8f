//! The kubelet's three servers, which cannot share a port.

use std::net::IpAddr;

use super::validator::Validator;
use crate::catalog::field;

/// Each server's port, and the address that it binds.
const SERVERS: [(&str, &str); 3] = [
    (field::PORT, field::ADDRESS),
    (field::READ_ONLY_PORT, field::ADDRESS),
    (field::HEALTHZ_PORT, field::HEALTHZ_BIND_ADDRESS),
];

pub fn check(validator: &mut Validator<'_>) {
    validator.apply(&[(&[field::PORT, field::READ_ONLY_PORT, field::HEALTHZ_PORT], clashes)]);
}

fn clashes(validator: &mut Validator<'_>) {
    let live = validator.live;
    let is_served = |port: &str| {
        live.integer(port) > 0 && (port != field::PORT || live.boolean(field::ENABLE_SERVER) != Some(false))
    };
    // `None` is every address, of both families.
    let bound = |address: &str| {
        let text = live.text(address).replace("localhost", "127.0.0.1");
        text.parse::<IpAddr>().ok().filter(|address| !address.is_unspecified())
    };
    let servers: Vec<_> = SERVERS.into_iter().filter(|(port, _)| is_served(port)).collect();
    for (index, (one, address)) in servers.iter().enumerate() {
        for (other, other_address) in &servers[index + 1..] {
            let port = live.integer(one);
            if port == live.integer(other)
                && bound(address).zip(bound(other_address)).is_none_or(|(one, other)| one == other)
            {
                let message =
                    format!("{one} and {other} are both {port}, and only one server can listen there.");
                validator.incompatible(&[one, other], message, "Give each its own port.");
            }
        }
    }
}
