"""What every analysis is built from: Request, Result, the groups of fields and the registry."""
