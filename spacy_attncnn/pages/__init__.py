"""Self-contained HTML pages: relations with their attention, and reports."""
