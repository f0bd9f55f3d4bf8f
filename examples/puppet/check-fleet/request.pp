# Compiled for each node, and never applied.
unless $trusted['certname'] {
  fail("A node's facts need clientcert, or Hiera would miss the node's own data.")
}

# A node that has no binary yet has no such fact.
$saved_facts = $facts['kubejoin'].lest || { {} }

# Hiera gives the class all its other parameters.
class { 'kubejoin::worker':
  # An empty string means "not given", and keeps Hiera from decrypting these.
  token               => '',
  discovery_token     => '',
  tls_bootstrap_token => '',
  join_command        => '',
  # As on the node, host_facts in Hiera override the gathered ones.
  host_facts          => $saved_facts + lookup('kubejoin::worker::host_facts', Hash, undef, {}),
  # The batch reports on every node at once.
  check_at_compile    => false,
}
