"""Geometry for the console's pictures. The templates turn it into SVG."""
