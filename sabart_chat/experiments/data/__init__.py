"""Dialogue files as numbers: tables for training, statistics, and which triples a reply uses."""
