from nptas.cli import main

main()
