"""The built-in sections of the report. Each file here registers its own, and needs no listing."""
