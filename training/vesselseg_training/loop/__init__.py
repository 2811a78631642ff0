"""The training loop, for 2D and 3D alike."""
