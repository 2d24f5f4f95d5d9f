"""Geometry on arrays: preshapes, alignment, eigenshapes, outlines and splines."""
