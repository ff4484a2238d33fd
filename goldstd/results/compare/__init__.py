"""Systems and golds image by image: the gallery, the comparison and search."""
