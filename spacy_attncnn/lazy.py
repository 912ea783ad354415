"""Put off an import until a name is needed. spaCy loads this package at every start."""

from importlib import import_module
from typing import Any


class LazyModule:
    def __init__(self, name: str, package: str | None) -> None:
        self._path = name, package

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # tools that inspect a module must not set off the import
            raise AttributeError(name)
        value = getattr(import_module(*self._path), name)
        setattr(self, name, value)
        return value
