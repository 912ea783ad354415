"""Build the bundled model. scripts/build_bundled.py runs the steps."""
