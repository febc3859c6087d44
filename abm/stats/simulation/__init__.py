"""Monte Carlo estimates, simulation studies, and ways to make their data."""
