"""What the views show of single concepts and items: their scores, lists, surprisals and curves."""
