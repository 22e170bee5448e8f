"""The former name of the vision-language pass."""

from fsosr.session.extracting.vision_language import VisionLanguagePass

SecondLook = VisionLanguagePass
