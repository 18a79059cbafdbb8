#!/usr/bin/env python3
"""An HTTP service that turns each uploaded picture into a tensor for a model, or into a thumbnail.

    curl --data-binary @photo.jpg http://127.0.0.1:8080/tensor
    curl --form image=@photo.jpg http://127.0.0.1:8080/tensor
    curl --data-binary @photo.jpg http://127.0.0.1:8080/thumbnail --output small.jpg
    curl http://127.0.0.1:8080/stats

It has no batching of its own: requests that are in work together share the GPU's launches.
It needs PyTorch, and aiohttp 3.13 or later.
"""

import argparse
import asyncio
import hashlib
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import asdict, dataclass, field
from http import HTTPStatus

import torch
from aiohttp import BodyPartReader, web
from aiohttp.http import HttpProcessingError

import jetpeg
import jetpeg.torch


class RefusedError(Exception):
    def __init__(self, status: HTTPStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def describe(batch: torch.Tensor) -> dict[str, object]:
    """Stands in for a model."""
    pixels = batch.cpu().numpy()
    return {
        "shape": pixels.shape,
        "dtype": pixels.dtype.name,
        "device": str(batch.device),
        "sha256": hashlib.sha256(pixels.tobytes()).hexdigest(),
    }


async def chunks_of_file(request: web.Request) -> AsyncIterator[bytes]:
    """Reads the body, or a form's field `image`. Its other fields give empty chunks."""
    if request.content_type != "multipart/form-data":
        async for chunk in request.content.iter_any():
            yield chunk
        return
    async for part in await request.multipart():
        if not isinstance(part, BodyPartReader):
            raise ValueError("it holds another form")
        while not part.at_eof():
            chunk = await part.read_chunk()
            yield chunk if part.name == "image" else b""
        if part.name == "image":
            return
    raise ValueError("it has no field named 'image'")


@dataclass
class Service:
    device: str
    max_bytes: int
    max_uploads: int
    timeout: float
    in_work: int = 0
    outcomes: Counter[str] = field(default_factory=Counter)

    def check_size(self, size: int) -> None:
        if size > self.max_bytes:
            reason = f"the upload is over the limit of {self.max_bytes} bytes"
            raise RefusedError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, reason)

    async def receive(self, request: web.Request) -> bytes:
        self.check_size(request.content_length or 0)
        file = bytearray()
        try:
            async with asyncio.timeout(self.timeout):
                async for chunk in chunks_of_file(request):
                    self.check_size(request.content.total_bytes)  # a chunked body states no length
                    file += chunk
        except TimeoutError:
            raise RefusedError(HTTPStatus.REQUEST_TIMEOUT, "the upload is too slow") from None
        except (ValueError, HttpProcessingError) as error:
            raise RefusedError(HTTPStatus.BAD_REQUEST, f"the body is malformed: {error}") from None
        return bytes(file)

    async def tensor_of(self, file: bytes) -> web.Response:
        # Without `strict`, a file that is cut short would give a picture that ends in grey.
        batch = await jetpeg.torch.load_async(
            file, resize=256, crop=224, dtype="uint8", strict=True, device=self.device
        )
        return web.json_response(await asyncio.to_thread(describe, batch))

    async def thumbnail_of(self, file: bytes) -> web.Response:
        small = await jetpeg.thumbnail_async(file, 256, strict=True, device=self.device)
        return web.Response(body=small, content_type="image/jpeg")

    async def answer(self, request: web.Request) -> web.Response:
        # Refusing before the body is read bounds the memory. Waiting in line would not.
        if self.in_work >= self.max_uploads:
            raise RefusedError(HTTPStatus.SERVICE_UNAVAILABLE, "too many uploads; try again")
        make = self.thumbnail_of if request.path == "/thumbnail" else self.tensor_of
        self.in_work += 1
        try:
            return await make(await self.receive(request))
        except jetpeg.ImageError as error:
            too_large = error.kind == "limit"
            status = HTTPStatus.REQUEST_ENTITY_TOO_LARGE if too_large else HTTPStatus.BAD_REQUEST
            raise RefusedError(status, error.reason) from None
        finally:
            self.in_work -= 1

    async def post(self, request: web.Request) -> web.Response:
        try:
            response = await self.answer(request)
        except RefusedError as refusal:
            response = web.json_response({"error": str(refusal)}, status=refusal.status)
            if refusal.status == HTTPStatus.SERVICE_UNAVAILABLE:
                response.headers["Retry-After"] = "1"
        except asyncio.CancelledError:  # the client has gone; jetpeg needs no clean-up
            self.outcomes["abandoned"] += 1
            raise
        self.outcomes[str(response.status)] += 1
        return response

    async def get_stats(self, _request: web.Request) -> web.Response:
        counters = asdict(jetpeg.stats(self.device))
        return web.json_response({"in_work": self.in_work, "outcomes": self.outcomes, **counters})


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    parser.add_argument("--port", type=int, default=8080, help="default: %(default)s")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--max-bytes", type=int, default=16 << 20, help="default: 16 MiB")
    parser.add_argument("--max-pixels", type=int, default=64_000_000, help="default: %(default)s")
    parser.add_argument("--max-uploads", type=int, default=64, help="at once; default: %(default)s")
    parser.add_argument("--timeout", type=float, default=30, help="of an upload; default: 30 s")
    arguments = parser.parse_args()

    # A cancelled request counts here until it has ended, so leaving early gets round no limit.
    jetpeg.configure(max_pixels=arguments.max_pixels, max_requests=arguments.max_uploads)
    jetpeg.stats(arguments.device)  # starts the device now, and not in the first request
    service = Service(
        arguments.device, arguments.max_bytes, arguments.max_uploads, arguments.timeout
    )
    # A small body could inflate to any size.
    app = web.Application(handler_args={"auto_decompress": False})
    app.add_routes([web.post(path, service.post) for path in ("/tensor", "/thumbnail")])
    app.add_routes([web.get("/stats", service.get_stats)])
    # aiohttp is to cancel a handler when its client disconnects.
    web.run_app(app, host=arguments.host, port=arguments.port, handler_cancellation=True)


if __name__ == "__main__":
    main()
