"""The lumen along each vessel, and its narrowings and gaps. All of it is read from the mask."""
