"""The views that draw the recogniser's reasons: map, graph, training, and the inspector's charts."""
