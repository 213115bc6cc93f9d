"""Diagnostics, tables and GitHub's files: all that is written for people to read."""
