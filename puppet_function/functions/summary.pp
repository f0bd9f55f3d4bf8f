# @summary Says in one line what a node did, for the plan `kubejoin::rolling`.
# @api private
# @param response The result of `kubejoin::change_node`.
# @param noop Whether it was a dry run.
# @return [String] Such as `changed (write-files, restart-kubelet)`.
function kubejoin::summary(Hash $response, Boolean $noop) >> String {
  # Waiting changes nothing.
  $steps = $response.get('steps', []).filter |Hash $step| { $step['status'] in ['done', 'would'] and $step['name'] !~ /\Aawait-/ }
  $names = $steps.map |Hash $step| { $step['name'] }.unique.join(', ')

  if $response['_error'] and $noop {
    'would fail'
  } elsif $response['rolled_back'] {
    'failed, and was rolled back'
  } elsif $response['_error'] {
    if $steps.empty { 'failed' } else { "failed after changes (${names})" }
  } elsif $steps.empty {
    'unchanged'
  } elsif $noop {
    "would change (${names})"
  } else {
    "changed (${names})"
  }
}
