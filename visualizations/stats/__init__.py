"""Figures of the results of abm.stats."""
