"""A recogniser as one ONNX file, from an image to its verdict.

The scoring is the session's own recorded graph. What comes before it is Pillow's and SciPy's work in a
session, so here it is built from ONNX's operators. Each export checks the whole on the session's images.
"""
