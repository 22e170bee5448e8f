"""The label rule carried out: every change to labels, boxes and fields is made through an `Edit`."""
