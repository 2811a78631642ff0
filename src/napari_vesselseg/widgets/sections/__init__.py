"""The panel's sections, top to bottom. Each is a thin view of the session."""
