"""The public calls, and the objects that they give: thin, typed and immutable faces of an analysis."""
