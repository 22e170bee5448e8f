"""The former name of the background model."""

from fsosr.detectors.subject import BackgroundModel

Finder = BackgroundModel
