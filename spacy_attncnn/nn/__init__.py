"""PyTorch modules: tensors in and out, no spaCy."""
