"""One analysis: the session, the picture and sound branches, and the report."""
