"""Results as HTML and SVG, for notebooks, reports and files."""
