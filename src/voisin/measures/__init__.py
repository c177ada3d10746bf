"""Texts × texts to scores: one file for each measure, one protocol for all."""
