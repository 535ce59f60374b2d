"""Turns a BART checkpoint into quantised ONNX graphs. Run as `python -m` with a checkpoint and a folder."""
