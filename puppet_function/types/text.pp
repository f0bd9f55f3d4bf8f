# @summary A string. It may be Sensitive, or Deferred to the agent.
type Kubejoin::Text = Variant[String, Sensitive[String], Deferred, Sensitive[Deferred]]
