"""From an image's features to its label. Each formula is written once, as `fsosr.array_api` describes.

A live session runs the formulas with numpy. Freezing records them as ONNX graphs, which the session file
keeps and the ONNX export includes.
"""
