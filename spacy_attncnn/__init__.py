"""Relation extraction for spaCy with an attention CNN."""

from .pages.page import render
from .relations import Attention, Relation, get_relations, set_relations
from .wikidata import WIKIDATA_IDS

__all__ = ["WIKIDATA_IDS", "Attention", "Relation", "get_relations", "render", "set_relations"]
