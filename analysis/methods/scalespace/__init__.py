"""Scale-space maps (Cassidente, Yan and Lee 2000): what a count tells, by end time and window length."""
