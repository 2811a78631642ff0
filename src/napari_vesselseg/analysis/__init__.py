"""Centrelines, errors, metrics, meshes and places to check, worked out on a mask's own voxels."""
