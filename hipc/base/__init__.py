"""What every layer uses: source text, diagnostics, records, the cache, and the limits that Python is given."""
