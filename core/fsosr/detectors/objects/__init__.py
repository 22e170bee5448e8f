"""A detector of many like objects, which learns in seconds from a few boxes or a few finished images.

Pictures are scaled so that a usual object has a fixed size. A frozen ResNet gives a map of features, and a
small network reads from each cell whether an object is centred there, and its box, as in CenterNet (Zhou,
Wang and Krähenbühl, 2019). Larger objects are found by the same network in smaller copies of the picture.
All classes count as one, because the recogniser names what is found.

It is trained with numpy, since importing torch would take longer than the training does.
`python -m benchmarks.finding` measures it, and says on which sets its constants were chosen.
"""
