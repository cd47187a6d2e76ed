from regimes.cli.main import main

main()
