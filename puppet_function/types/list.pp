# @summary An array, or its items in one string.
type Kubejoin::List = Variant[Array, Sensitive[Array], Kubejoin::Text]
