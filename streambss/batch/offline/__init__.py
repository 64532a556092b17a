"""The methods that look ahead. Start at `windowed.py`; `auto.py` is the default one."""
