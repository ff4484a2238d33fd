"""What leaves a study: versions, exports, bundles and releases. Reading a release needs no Django."""
