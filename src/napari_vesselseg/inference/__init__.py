"""Running a model on a scan. `segment` is the way in; torch is imported only under `worker`."""
