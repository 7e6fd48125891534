"""From rows to `Statistics`: in one pass, in batches, or across a cluster."""
