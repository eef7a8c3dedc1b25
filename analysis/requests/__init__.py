"""What every analysis is built from: Request, its fields, Result and Context."""
