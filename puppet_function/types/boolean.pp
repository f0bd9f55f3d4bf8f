# @summary A boolean, or the string that Hiera makes of one when it interpolates.
type Kubejoin::Boolean = Variant[Boolean, Enum['true', 'false', '', true]]
