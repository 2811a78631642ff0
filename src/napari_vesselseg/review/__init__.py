"""Reviewing a folder of cases: edits, undo, decisions, and keeping all of it safe on disk."""
