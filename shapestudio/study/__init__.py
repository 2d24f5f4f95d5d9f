"""The user's data as immutable values, the edits on it, and the analyses built from it."""
