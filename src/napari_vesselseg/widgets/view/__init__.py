"""What the viewer shows: layers, side views and meshes, kept in step with the session."""
