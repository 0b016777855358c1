"""Pages, figures, tables and summaries, made from a folder of results and nothing else."""
