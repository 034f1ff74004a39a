"""Ways of gathering evidence. The file `name.py` holds the class `Name`, the method "name"."""
