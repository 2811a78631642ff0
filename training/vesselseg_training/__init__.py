"""Training for BAVT and CTN, on the plugin's own models."""
