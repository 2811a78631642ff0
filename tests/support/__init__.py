"""Files and phantoms that the tests build."""
