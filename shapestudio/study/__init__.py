"""The user's data as immutable values, edits on it, and what is built from it."""
