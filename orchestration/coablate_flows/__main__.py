from coablate_flows.cli import main

main()
