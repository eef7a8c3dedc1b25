"""Scale-space maps (Cassidente, Yan and Lee 2000): what a spike count tells, by end time and window length.

A *cell* is one window of a map. A unit's counts are float32 [trial, cell], so that every inner loop runs
along the cells and the processor can take many at a time.
"""
