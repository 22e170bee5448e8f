"""Labels from outside: a source is read as a table, whose rows are matched to images and made into a plan."""
