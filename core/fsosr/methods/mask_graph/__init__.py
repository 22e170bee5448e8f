"""Few-shot learning with multi-scale features and a masked graph network (Dong, Wang, Yang and Xue).

Features of three scales are fused. Images then pass messages along the edges that a learnt mask leaves open,
and go to the nearest prototype, in which atypical examples count for less.
"""

from fsosr.methods.mask_graph.method import GraphTrace, MaskGraph

__all__ = ["GraphTrace", "MaskGraph"]
