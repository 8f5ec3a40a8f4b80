"""Run by `mim test bcn_mm`."""

from bcn_mm.cli.mim_scripts import test_main

if __name__ == "__main__":
    test_main()
