"""Simulations that measure our error rates and the coverage of our intervals. None backs a claim."""
