"""Ways of deciding. The file `name.py` holds the class `Name`, the policy "name"."""
