"""Schedulers decide which agent acts next, and when."""
