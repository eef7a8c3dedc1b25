"""Starts the dashboard, as `spikelens serve` does."""

from spikelens.cli import main

if __name__ == "__main__":
    main()
