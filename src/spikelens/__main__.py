from spikelens.cli import main

main()
