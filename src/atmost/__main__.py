from atmost.cli import main

main()
