"""Ways of finding the wrong step. The file `name.py` holds the class `Name`."""
