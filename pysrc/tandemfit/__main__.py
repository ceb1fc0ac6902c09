from tandemfit.cli.main import main

main()
