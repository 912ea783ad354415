"""Recognise the relation that a question asks about, and look its answer up."""
