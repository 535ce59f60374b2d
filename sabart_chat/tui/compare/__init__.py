"""The screens that set systems side by side, named or blind."""
