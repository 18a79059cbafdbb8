"""examples/tensor_service.py, as a process of its own on loopback."""

import asyncio
import gzip
import hashlib
import io
import json
import random
import socket
import subprocess
import sys
from collections import Counter
from contextlib import asynccontextmanager
from pathlib import Path

import numpy as np
import pytest
from pictures import jpeg_of, picture, turned_jpeg
from PIL import Image, ImageOps

import jetpeg

pytest.importorskip("torch", reason="PyTorch is not installed")
aiohttp = pytest.importorskip("aiohttp", reason="aiohttp is not installed")

EXAMPLE = Path(__file__).parents[2] / "examples" / "tensor_service.py"
MAX_BYTES, MAX_PIXELS = 400_000, 6_000_000
WATCHDOG_SECONDS = 300
FORM = {"Content-Type": "multipart/form-data; boundary=cut"}

# Enlarged, or shrunk alike both ways, these get the same pixels from every release of Pillow.
GOOD = [
    *(jpeg_of(picture(200 + 37 * n, 420 - 29 * n, n), subsampling=n % 3) for n in range(8)),
    jpeg_of(picture(300, 280), progressive=True),
    jpeg_of(picture(260, 300)[..., 0]),
    turned_jpeg(6),
]


def digest_by_pillow(file):
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(file))).convert("RGB")
    width, height = (256 * side // min(image.size) for side in image.size)
    left, top = round((width - 224) / 2), round((height - 224) / 2)
    pixels = np.asarray(image.resize((width, height), Image.Resampling.BILINEAR))
    cropped = pixels[top : top + 224, left : left + 224]
    return hashlib.sha256(cropped.transpose(2, 0, 1).tobytes()).hexdigest()


def blank_jpeg(width, height):
    return jpeg_of(np.zeros((height, width, 3), np.uint8), progressive=True)


def form_of(**fields):
    head = '--cut\r\nContent-Disposition: form-data; name="{}"; filename="a.jpg"\r\n\r\n'
    parts = (head.format(name).encode() + data + b"\r\n" for name, data in fields.items())
    return b"".join(parts) + b"--cut--\r\n"


async def in_chunks(data):
    for start in range(0, len(data), 30_000):
        yield data[start : start + 30_000]


class Client:
    def __init__(self, session, port, device):
        self.session, self.port, self.device = session, port, device

    async def post(self, body, headers=None, chunked=False):
        data = in_chunks(body) if chunked else body
        async with self.session.post("/tensor", data=data, headers=headers) as response:
            assert ("Retry-After" in response.headers) == (response.status == 503)
            return response.status, await response.json()

    def answer_for(self, file):
        facts = {"shape": [1, 3, 224, 224], "dtype": "uint8", "device": self.device}
        return 200, {**facts, "sha256": digest_by_pillow(file)}

    async def begin_post(self, start, length):
        """Sends `start` as part of a body of that length, and leaves the connection open."""
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        head = f"POST /tensor HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n"
        writer.write(head.encode() + start)
        await writer.drain()
        return reader, writer

    async def stats(self, until=lambda stats: True):
        while True:
            async with self.session.get("/stats") as response:
                if until(stats := await response.json()):
                    return stats
            await asyncio.sleep(0.001)


async def hang_up(writer):
    writer.close()
    await writer.wait_closed()


async def read_answer(reader):
    head = await reader.readuntil(b"\r\n\r\n")
    return int(head.split()[1]), json.loads(await reader.readuntil(b"}"))


@asynccontextmanager
async def connected(port, device):
    connector = aiohttp.TCPConnector(limit=0)
    async with (
        asyncio.timeout(WATCHDOG_SECONDS),
        aiohttp.ClientSession(f"http://127.0.0.1:{port}", connector=connector) as session,
    ):
        yield Client(session, port, device)


def against_service(device, scenario, *options):
    """Runs the scenario. The service must then end cleanly, having logged no error."""
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    limits = [f"--max-bytes={MAX_BYTES}", f"--max-pixels={MAX_PIXELS}", "--timeout=600", *options]
    command = [sys.executable, "-u", EXAMPLE, f"--port={port}", f"--device={device}", *limits]

    async def run():
        async with connected(port, device) as client:
            await scenario(client)

    log = Path("service.log")
    with (
        log.open("w") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as service,
    ):
        try:
            assert f"http://127.0.0.1:{port}" in service.stdout.readline(), log.read_text()
            asyncio.run(run())
            service.terminate()
            assert service.wait(WATCHDOG_SECONDS) == 0
        finally:
            service.kill()
    assert log.read_text() == ""


def refusals():
    """A body, its headers, and the status and the words that it should get."""
    good, oversize = GOOD[0], GOOD[0].ljust(MAX_BYTES + 1, b"\0")
    with pytest.raises(jetpeg.ImageError) as cut_short:
        jetpeg.decode(good[: len(good) // 2], device="cpu", strict=True)
    nested = b"--cut\r\nContent-Type: multipart/mixed; boundary=in\r\n\r\n--in--\r\n--cut--\r\n"
    return [
        (b"", None, 400, "empty"),
        (b"plain text", None, 400, "JPEG"),
        (good[: len(good) // 2], None, 400, cut_short.value.reason),
        (gzip.compress(good), {"Content-Encoding": "gzip"}, 400, "JPEG"),
        (form_of(image=b"plain text"), FORM, 400, "JPEG"),
        (form_of(photo=good), FORM, 400, "no field named 'image'"),
        (form_of(image=good)[:-1000], FORM, 400, "malformed"),
        (form_of(image=good), {"Content-Type": "multipart/form-data"}, 400, "boundary"),
        (good, FORM, 400, "malformed"),
        (nested, FORM, 400, "another form"),
        (oversize, None, 413, f"{MAX_BYTES} bytes"),
        (form_of(image=oversize), FORM, 413, f"{MAX_BYTES} bytes"),
        (form_of(notes=oversize, image=good), FORM, 413, f"{MAX_BYTES} bytes"),
        (blank_jpeg(3001, 2000), None, 413, f"{MAX_PIXELS} pixels"),
    ]


def test_each_kind_of_upload_gets_its_tensor_or_its_cause(torch_device):
    async def scenario(client):
        for chunked in (False, True):
            for body, headers, status, words in refusals():
                got, answer = await client.post(body, headers, chunked)
                assert (got, words in answer.get("error", "")) == (status, True), (answer, words)
            for file in GOOD:
                expected = client.answer_for(file)
                form = form_of(notes=b"before", image=file, more=b"after")
                assert await client.post(file, None, chunked) == expected
                assert await client.post(form, FORM, chunked) == expected
            largest = GOOD[0].ljust(MAX_BYTES, b"\0")
            assert await client.post(largest, None, chunked) == client.answer_for(GOOD[0])
        reader, writer = await client.begin_post(b"", 1 << 40)
        assert (await read_answer(reader))[0] == 413
        await hang_up(writer)

    against_service(torch_device, scenario)


def test_many_clients_at_once_each_get_their_own_answer(torch_device):
    clients, rounds, bad, slow = 48, 12, refusals(), blank_jpeg(1500, 1000)
    seen = Counter()

    async def act(client, expected, chance):
        kind, chunked = chance.random(), chance.random() < 0.3
        file = chance.choice(GOOD)
        if kind < 0.6:
            body, headers = chance.choice([(file, None), (form_of(image=file), FORM)])
            assert await client.post(body, headers, chunked) == expected[file]
            return 200
        if kind < 0.8:
            body, headers, status, words = chance.choice(bad)
            got, answer = await client.post(body, headers, chunked)
            assert (got, words in answer.get("error", "")) == (status, True), (answer, words)
            return status
        file = chance.choice([file, slow])
        _, writer = await client.begin_post(chance.choice([file, file[:500]]), len(file))
        await asyncio.sleep(chance.random() / 100)
        await hang_up(writer)
        return "left"

    async def keep_acting(client, expected, seed):
        chance = random.Random(seed)
        for _ in range(rounds):
            outcome = await act(client, expected, chance)
            seen[outcome] += 1

    async def scenario(client):
        expected = {file: client.answer_for(file) for file in GOOD}
        await asyncio.gather(*(keep_acting(client, expected, seed) for seed in range(clients)))
        stats = await client.stats(until=lambda stats: stats["in_work"] == 0)
        outcomes = Counter(stats["outcomes"])
        assert (outcomes["400"], outcomes["413"]) == (seen[400], seen[413])
        # A client may leave after its answer, or before the service has noticed it.
        assert seen[200] <= outcomes["200"] <= seen[200] + seen["left"] - outcomes["abandoned"]
        assert outcomes["abandoned"] > 0
        assert stats["requests"] >= seen[200]

    against_service(torch_device, scenario, f"--max-uploads={clients * rounds}")


def test_overload_is_refused_unread_until_an_upload_ends(torch_device):
    file = GOOD[1]

    async def scenario(client):
        held = [await client.begin_post(file[:100], len(file)) for _ in range(3)]
        await client.stats(until=lambda stats: stats["in_work"] == 3)
        answers = await asyncio.gather(*(client.post(file) for _ in range(20)))
        assert [status for status, _ in answers] == [503] * 20
        reader, writer = await client.begin_post(b"", len(file))
        assert (await read_answer(reader))[0] == 503
        await hang_up(writer)

        await hang_up(held.pop()[1])
        await client.stats(until=lambda stats: stats["in_work"] == 2)
        assert await client.post(file) == client.answer_for(file)
        for reader, writer in held:
            writer.write(file[100:])
            assert await read_answer(reader) == client.answer_for(file)
            await hang_up(writer)
        assert (await client.stats())["outcomes"] == {"200": 3, "503": 21, "abandoned": 1}

    against_service(torch_device, scenario, "--max-uploads=3")


def test_a_client_that_leaves_while_its_file_is_decoded_costs_no_other(torch_device):
    slow = blank_jpeg(3000, 2000)

    async def leave_once_submitted(client):
        before = (await client.stats())["requests"]
        _, writer = await client.begin_post(slow, len(slow))
        await client.stats(until=lambda stats: stats["requests"] > before)
        await hang_up(writer)
        return await client.stats(until=lambda stats: stats["in_work"] == 0)

    async def scenario(client):
        for _ in range(200):  # the answer may come first
            stats = await leave_once_submitted(client)
            assert await client.post(GOOD[2]) == client.answer_for(GOOD[2])
            if stats["outcomes"].get("abandoned") == 3:
                return
        pytest.fail("no request was cancelled")

    against_service(torch_device, scenario, "--max-uploads=1")


def test_an_upload_that_stalls_loses_its_place(torch_device):
    async def scenario(client):
        reader, writer = await client.begin_post(GOOD[0][:100], len(GOOD[0]))
        assert (await read_answer(reader))[0] == 408
        assert (await client.stats())["in_work"] == 0
        await hang_up(writer)

    against_service(torch_device, scenario, "--timeout=0.05")


def test_an_upload_gives_its_thumbnail(torch_device):
    async def scenario(client):
        async with client.session.post("/thumbnail", data=GOOD[0]) as response:
            answer = response.status, response.content_type, await response.read()
        assert answer == (200, "image/jpeg", jetpeg.thumbnail(GOOD[0], 256, device="cpu"))
        async with client.session.post("/thumbnail", data=b"plain text") as response:
            assert response.status == 400

    against_service(torch_device, scenario)
