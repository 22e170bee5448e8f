"""Reading the boxes in COCO, MegaDetector, YOLO and Pascal VOC files, and placing them on images."""
