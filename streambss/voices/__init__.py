"""What a voice sounds like, and whose it is.

prints.py      a print, and the interface of the two models that make and compare them
spectral.py    the model that needs no training, on `filterbank.py`
neural.py      an ONNX speaker model on the same, which `files.py` fetches
choice.py      which of the two is in use
store.py       the prints of those who are enrolled, by name
enrolment.py   from someone's speech to the prints to store
"""
