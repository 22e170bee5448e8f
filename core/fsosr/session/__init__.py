"""One labelling job, saved as the user works."""
