from rin_hw.cli import main

main()
