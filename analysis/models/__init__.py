"""The mathematics of the analyses other than decoding, on plain arrays."""
