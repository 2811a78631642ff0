"""Masks, meshes, DICOM SEG, tables, data sets and the report."""
