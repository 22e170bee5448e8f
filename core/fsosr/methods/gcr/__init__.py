"""GCR (Li, Luo, Xiang, Huang and Wang, 2019): few-shot learning with global class representations.

Every class, with many images or with few, has one learnt vector. An episode's class is registered against
all of them, and a class with few images is filled out with synthetic ones.
"""

from fsosr.methods.gcr.gcr import Gcr

__all__ = ["Gcr"]
