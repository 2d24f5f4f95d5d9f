"""From pixels to points: photos, silhouettes, edges and landmark suggestion."""
