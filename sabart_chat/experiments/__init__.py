"""Training, metrics and the analyses of the paper."""
