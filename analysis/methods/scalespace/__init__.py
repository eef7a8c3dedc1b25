"""Scale-space maps (Cassidente, Yan and Lee 2000): decoding from a count, by end time and window length."""
