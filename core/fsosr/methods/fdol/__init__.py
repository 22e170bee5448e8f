"""FDOL: few-shot open-set recognition by feature decoupling and openness learning.

Attention splits a feature map into a class feature and an openness feature. The first is compared with
transformed prototypes; the second learns to scale those scores down for an unknown. The unknown score is
how much the transformed prototypes move when it stands in for the nearest one.
"""

from fsosr.methods.fdol.method import Fdol

__all__ = ["Fdol"]
