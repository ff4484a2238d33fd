"""What leaves a study: versions, exports, bundles, releases. Reading a release needs no Django."""
