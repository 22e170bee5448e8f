"""The default method: it learns the shape of the whole folder, then places the examples in it."""

from fsosr.methods.auto.auto import Auto

__all__ = ["Auto"]
