"""The continuous relevance model, and Feng and Lapata's (2008) extension of it."""
