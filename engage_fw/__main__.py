from engage_fw.cli.main import main

main()
