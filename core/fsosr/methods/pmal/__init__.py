"""PMAL (Lu, Xu, Li, Cheng and Niu, 2022): open-set recognition by robust prototype mining.

A class is a few of its real images, chosen because two models agree on where they lie and because they
differ from each other. The embedding then learns to keep images near their own class's set.
"""

from fsosr.methods.pmal.pmal import Pmal, typical_examples

__all__ = ["Pmal", "typical_examples"]
