//! Settings that need or exclude one another, whatever their values.

use super::validator::Validator;
use crate::catalog::{field, flag};

pub fn check(validator: &mut Validator<'_>) {
    validator.needs(field::SYSTEM_CGROUPS, field::CGROUP_ROOT);
    validator.needs(field::ENABLE_SYSTEM_LOG_QUERY, field::ENABLE_SYSTEM_LOG_HANDLER);
    validator.needs(field::TLS_CERT_FILE, field::TLS_PRIVATE_KEY_FILE);
    validator.needs(field::TLS_PRIVATE_KEY_FILE, field::TLS_CERT_FILE);
    validator.needs(flag::EXIT_ON_LOCK_CONTENTION, flag::LOCK_FILE);
    validator.needs(flag::IMAGE_CREDENTIAL_PROVIDER_CONFIG, flag::IMAGE_CREDENTIAL_PROVIDER_BIN_DIR);
    validator.needs(flag::IMAGE_CREDENTIAL_PROVIDER_BIN_DIR, flag::IMAGE_CREDENTIAL_PROVIDER_CONFIG);
    validator
        .excludes(field::RESERVED_SYSTEM_CPUS, [field::SYSTEM_RESERVED_CGROUP, field::KUBE_RESERVED_CGROUP]);
    validator.excludes(
        field::SHUTDOWN_GRACE_PERIOD_BY_POD_PRIORITY,
        [field::SHUTDOWN_GRACE_PERIOD, field::SHUTDOWN_GRACE_PERIOD_CRITICAL_PODS],
    );
}
