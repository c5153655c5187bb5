# Only Cython code calls this module: see centroids.pxd.
