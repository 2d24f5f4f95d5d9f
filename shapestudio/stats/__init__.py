"""Inference on arrays: classifiers, validation, densities and linear models."""
