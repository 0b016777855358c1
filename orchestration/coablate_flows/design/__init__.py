"""A study's experiment as plain data: what is made, trained, measured and compared."""
