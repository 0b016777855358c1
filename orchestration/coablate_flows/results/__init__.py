"""A folder of results as plain data. It is all that the report knows of a study."""
