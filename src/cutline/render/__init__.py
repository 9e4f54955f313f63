"""A summary as text, HTML, JSON, files and charts. Renderers decide nothing, and know no result."""
