"""Augmented patches, each decided by the seed and its number alone."""
