"""Whatever finds boxes in a picture, behind the one interface in `detector.py`.

A new detector is a file here with a class that implements `Detector`. A session runs it from a pass in
`session/extracting`, and keeps what it finds in a `DetectionStore`.
"""
