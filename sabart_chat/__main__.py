from sabart_chat.cli.main import main

main()
