"""Segments scans, and loads models ahead of their use."""

from pathlib import Path

from napari_vesselseg.inference.messages import Message
from napari_vesselseg.inference.process import Progress
from napari_vesselseg.inference.serving import Answer, serve
from napari_vesselseg.scan import Geometry, Scan


def _load() -> Answer:
    from napari_vesselseg.inference.worker import engine

    def answer(request: Message, progress: Progress) -> Message:
        model, device = Path(request["model"]), request["device"]
        if "pixels" not in request:
            return {"device": str(engine.prepare(model, device))}
        geometry = Geometry(**{**request["geometry"], "shape": tuple(request["geometry"]["shape"])})
        scan = Scan(request["pixels"], request["kind"], geometry, exposed=request["exposed"])
        return vars(engine.run(model, scan, request["target"], device, progress))

    return answer


if __name__ == "__main__":
    serve(_load)
