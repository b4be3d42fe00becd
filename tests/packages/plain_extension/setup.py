import os

from setuptools import Extension, setup

options = {"build": {"compiler": "mingw32"}} if os.name == "nt" else {}
setup(name="plain", version="1.0", ext_modules=[Extension("plain", ["module.cpp"])], options=options)
