"""BAVT and CTN, their cards, and the store of models. Only `bavt`, `ctn`, `blocks` and `files` import torch."""
