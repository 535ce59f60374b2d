"""From a study's votes to numbers, and from the numbers to tables, charts and prose."""
