"""The parts of the report's views. Each file here registers its own, and needs no listing."""
