"""The bootstrap and the other resampling methods."""
