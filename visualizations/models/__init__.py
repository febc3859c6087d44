"""Figures of their own for shipped models. Each module here is named as the model's, and has a `plot`."""
