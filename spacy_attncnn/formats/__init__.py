"""Annotation formats: a reader for each, over one record type."""
