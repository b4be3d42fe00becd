from cuwheel import main

main()
