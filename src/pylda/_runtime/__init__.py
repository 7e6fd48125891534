"""Threads, memory, progress and optional packages: what every layer may use."""
