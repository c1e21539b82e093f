"""Statistics on arrays. Anything undefined is NaN, never 0."""
