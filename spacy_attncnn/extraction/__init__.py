"""Bulk extraction: texts in, rows of relations out, on one machine or on a cluster."""
