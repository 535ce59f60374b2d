"""The paper in torch. This is the only copy of its maths."""
