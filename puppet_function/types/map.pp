# @summary A hash, or one of the list and string forms that the option takes.
type Kubejoin::Map = Variant[Hash, Sensitive[Hash], Kubejoin::List]
