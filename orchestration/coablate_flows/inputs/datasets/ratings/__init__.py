"""Graded ratings: a number for each concept and trait."""
