"""From `Statistics` to a `CovarianceModel`, and from that to a `Discriminant`."""
