"""Fine-tuning on a few cases, checked against the old model. `job` and `gate` import no torch."""
