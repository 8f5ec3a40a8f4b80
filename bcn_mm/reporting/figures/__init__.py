"""The figures. Each module turns stored figure data into `Picture`s, which are drawn only when they are saved."""
