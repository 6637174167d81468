"""The page for the presenter's second screen."""
