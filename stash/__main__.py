from stash.cli.main import main

main()
