"""BAVT and CTN, their cards, and the store of models. `card` and `store` import no torch."""
