"""Classifiers whose X is ``(n, k, 2)`` coordinates, as clicked or traced."""
