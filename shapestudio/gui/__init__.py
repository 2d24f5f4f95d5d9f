"""The window. This is the only code that uses Qt."""
