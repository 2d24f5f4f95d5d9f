"""The study store, the exchange formats and model files."""
