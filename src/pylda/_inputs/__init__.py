"""What users pass in: rows in any container, labels, weights, priors and settings."""
