"""The component, its candidate pairs and its scores."""
