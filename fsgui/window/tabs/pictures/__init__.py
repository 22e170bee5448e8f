"""The Pictures tab, in which objects are boxed and counted picture by picture."""
