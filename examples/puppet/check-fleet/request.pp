# Compiled for each node, and never applied. Hiera gives the class all its other parameters.
unless $trusted['certname'] {
  fail("A node's facts need clientcert, or Hiera would miss the node's own data.")
}

class { 'kubejoin::worker':
  # An empty string means "not given", and keeps Hiera from decrypting these.
  token               => '',
  discovery_token     => '',
  tls_bootstrap_token => '',
  join_command        => '',
  # A node that has no kubejoin fact yet goes by its certificate's name.
  host_facts          => $facts['kubejoin'].lest || { { 'hostname' => $trusted['hostname'] } }
    + lookup('kubejoin::worker::host_facts', Hash, undef, {}),
  # The batch reports on every node at once.
  check_at_compile    => false,
}
