"""Posteriors from a likelihood, and draws from a fitted regression."""
