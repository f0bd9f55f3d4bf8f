"""Why kubejoin may refuse what the offline judge accepts."""

import re

# The judge stops the kubelet early, so it sees neither late start-up nor what the API server says.
# tests/real/test_late_rules.py confirms these with running kubelets.
REASONS = {
    "the kubelet stops later in its start-up": r"""
        [eE]viction | (kube|system)Reserved | qosReserved | cgroupDriver | [mM]anagerPolicy | policy.option
        | reservedSystemCPUs | reservedMemory | containerLogMax | allowedUnsafeSysctls | authorization.mode
        | configMapAndSecret | syncFrequency | tlsCipherSuites | tlsMinVersion
        | imageServiceEndpoint | [nN]etwork-plugin | container-runtime | root-dir | credential-provider
        | Enforcing | preloadedImages | imagePullCredentials | topologyManagerScope | LimitedSwap
    """,
    "the kubelet or the API server drops the value": r"""
        ^address | healthzBindAddress | clusterDNS | node-ip | node.address | taint | valid.(key|value)
        | hairpinMode | pod-infra-container-image | cpuCFSQuotaPeriod | DNS.name | tracing.endpoint
        | ^shutdownGracePeriod | ^seccompDefault | logging.format.value.\"\" | overflows
        | only.with.the.text.format | log-backtrace-at
    """,
}


def explain(code: str, message: str) -> str | None:
    if code == "join-would-fail":
        return "the join hangs, or leaves no working node"
    if code not in ("invalid-value", "out-of-range", "incompatible-settings", "needs-gate", "cgroup-v1"):
        return None
    return next((why for why, pattern in REASONS.items() if re.search(pattern, message, re.VERBOSE)), None)
