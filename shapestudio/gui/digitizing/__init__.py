"""The photo, and the tools that work on it."""
