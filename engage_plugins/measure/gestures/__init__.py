"""The measures of `hands`, on weights that allow commercial use."""
