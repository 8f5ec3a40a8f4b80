"""Run by `mim train bcn_mm`."""

from bcn_mm.cli.mim_scripts import train_main

if __name__ == "__main__":
    train_main()
