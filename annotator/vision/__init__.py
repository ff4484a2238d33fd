"""What systems see of an image: region features and embeddings."""
