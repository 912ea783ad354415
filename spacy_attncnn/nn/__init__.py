"""The networks, as PyTorch modules. Arrays go in and out; nothing here knows spaCy."""
