"""A recogniser as one ONNX graph, from an image to its verdict.

Each function here builds the part of the graph that matches a function of ours, which its docstring names.
The contract suite holds the two together, and each export checks them on the session's own images.
"""
