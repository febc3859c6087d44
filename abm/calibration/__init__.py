"""Fitting a model's parameters to data, by simulation."""
