"""The panel, and the only code that imports napari, Qt or magicgui."""
