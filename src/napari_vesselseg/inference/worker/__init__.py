"""The model process. Everything that imports torch for inference runs here."""
