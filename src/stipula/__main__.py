from stipula.cli import main

main()
