"""Corrections as pure functions: a frame or a volume, its mask and some clicks give the voxels to change."""
