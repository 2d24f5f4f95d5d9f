"""Suggesting landmarks from a few finished specimens.

A search over pose finds the specimen. Then, from coarse to fine, each landmark's patch is matched
with the examples' patches, and a prior on shape weighs all the matches together. Points are
complex numbers. The specimen's own frame is centred on it, and its length there is one.
"""
