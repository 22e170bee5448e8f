"""ICOR (Xu, Fu and Yu, 2024): independent classifiers for open-set recognition.

Each class has its own small yes-or-no network, so all of them can say no. Adaptive training shows them
the negatives that they wrongly accept.
"""

from fsosr.methods.icor.icor import Icor

__all__ = ["Icor"]
