# @summary Tells which worker settings of puppetlabs-kubernetes are in Hiera, and do not reach a request.
# @api private
# @param request The options of `kubejoin::worker`.
# @return [Array[String]] One warning for each. They name keys, and never a value.
function kubejoin::kubernetes_warnings(Hash[String, Any] $request) >> Array[String] {
  $theirs = kubejoin::kubernetes_options()
  $of_options = kubejoin::kubernetes_keys().map |String $option, Array[String] $keys| {
    $key = $keys.filter |String $candidate| { lookup($candidate, 'default_value' => undef) =~ NotUndef }[0]
    $ours = $request[$option].then |Any $value| { $value.unwrap }
    # A join command stands for the address, the token and the hash.
    $is_replaced = $request['join_command'] and $option =~ /token|controller_address/

    if !$key or $theirs[$option] =~ Undef or $is_replaced {
      []
    } elsif $ours =~ Undef {
      "${key} does not reach this node. Include kubejoin::kubernetes, which passes it on, or set kubejoin::worker::${option}."
    } elsif $theirs[$option] =~ Collection and $ours != '' and $ours != $theirs[$option] {
      "kubejoin::worker::${option} replaces all of ${key}. Put the entries that you want under one key, and remove the other."
    } else {
      []
    }
  }

  $of_gates = if !getvar('kubernetes::feature_gates', {}).empty and $request['feature_gates'] =~ Undef {
    @(TEXT/L)
      kubernetes::feature_gates are kubeadm's gates for a control plane, and have no counterpart on a worker. \
      Set kubejoin::worker::feature_gates to the kubelet's gates, or to {}.
      |- TEXT
  } else {
    []
  }
  [$of_options, $of_gates].flatten
}
