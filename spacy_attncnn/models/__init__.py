"""Docs to arrays, Thinc wrappers and the registered architectures."""
