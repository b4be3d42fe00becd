import ctypes
from pathlib import Path

core = ctypes.CDLL(Path(__file__).with_name("libtransformer_engine.so"), ctypes.RTLD_GLOBAL)
