"""jetpeg with published models and real trainers. `make test-models` fetches and runs them."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from pictures import jpeg_of, opened, picture

if not os.environ.get("JETPEG_TEST_MODELS"):
    pytest.skip("JETPEG_TEST_MODELS is not set: see `make test-models`", allow_module_level=True)

import timm
import torch
import transformers

from jetpeg.torch import Loader
from jetpeg.transformers import ImageProcessor


@pytest.fixture
def files():
    """Photographs, if JETPEG_PHOTOS names a folder of them."""
    folder = os.environ.get("JETPEG_PHOTOS")
    photos = [path.read_bytes() for path in sorted(Path(folder).iterdir())[:2]] if folder else []
    return [*photos, jpeg_of(picture(333, 250))]


@torch.no_grad()
def test_resnet(torch_device, files):
    model = timm.create_model("hf-hub:timm/resnet18.a1_in1k", pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    (images,) = Loader(files, len(files), transform=transform, device=torch_device)
    expected = model(torch.stack([transform(opened(file)) for file in files]))
    assert torch.equal(model(images.cpu()), expected)


@pytest.mark.parametrize(
    ("name", "kind", "outputs"),
    [
        ("facebook/dinov2-small", "AutoModel", ["last_hidden_state"]),
        ("facebook/detr-resnet-50", "AutoModelForObjectDetection", ["logits", "pred_boxes"]),
    ],
)
@torch.no_grad()
def test_models_of_transformers(torch_device, files, name, kind, outputs):
    model = getattr(transformers, kind).from_pretrained(name).eval()
    original = transformers.AutoImageProcessor.from_pretrained(name, backend="pil")
    ours = ImageProcessor.from_pretrained(name, torch_device)
    actual = model(**ours(files[-2:], return_tensors="pt").to("cpu"))
    expected = model(**original(list(map(opened, files[-2:])), return_tensors="pt"))
    for output in outputs:
        torch.testing.assert_close(actual[output], expected[output], rtol=0, atol=1e-4)


RANK = """
    import json, os, sys, warnings
    import accelerate, lightning, torch
    from jetpeg.torch import Loader

    rank, seen = int(os.environ["RANK"]), {}
    meeting = f"file://{os.getcwd()}/group"
    torch.distributed.init_process_group("gloo", meeting, rank=rank, world_size=2)
    samples = [("a.jpg", number) for number in range(12)]

    def loader(**options):
        return Loader(samples, 2, size=8, shuffle=True, device="cpu", **options)

    def facts(batches):
        return [[labels.tolist(), images.sum().item()] for images, labels in batches]

    accelerator = accelerate.Accelerator(cpu=True)
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        seen["accelerate"] = facts(accelerator.prepare(loader(shard=True)))
        list(loader(shard=False))
        assert not warned, warned[0]
        list(accelerator.prepare(loader()))
    seen["warning"] = str(warned[0].message)

    class Model(lightning.LightningModule):
        def __init__(self, name):
            super().__init__()
            self.weight, self.seen = torch.nn.Parameter(torch.ones(1)), seen.setdefault(name, [])

        def train_dataloader(self):
            return loader(shard=True)

        def training_step(self, batch, _):
            self.seen += facts([batch])
            return self.weight * batch[0].mean()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.1)

    def fit(name, **resuming):
        saving = lightning.pytorch.callbacks.ModelCheckpoint(
            name, "{step}", every_n_train_steps=1, save_top_k=-1
        )
        trainer = lightning.Trainer(
            accelerator="cpu", devices=2, strategy="ddp", max_epochs=2, logger=False,
            callbacks=[saving], enable_progress_bar=False,
        )
        trainer.fit(Model(name), **resuming)

    fit("whole")
    fit("resumed", ckpt_path="whole/step=4.ckpt")
    json.dump(seen, open(f"{rank}.json", "w"))
"""


def test_two_real_ranks_under_accelerate_and_lightning():
    Path("a.jpg").write_bytes(jpeg_of(picture(40, 50)))
    Path("rank.py").write_text(textwrap.dedent(RANK))
    common = os.environ | {
        "WORLD_SIZE": "2",
        "MASTER_ADDR": "127.0.0.1",
        "GLOO_SOCKET_IFNAME": "lo",
    }
    ranks = [
        subprocess.Popen([sys.executable, "rank.py"], env=common | {"RANK": n, "LOCAL_RANK": n})
        for n in "01"
    ]
    try:
        assert [rank.wait(240) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()
    seen = [json.loads(Path(f"{n}.json").read_text()) for n in "01"]
    for name, epoch in [("accelerate", slice(3)), ("whole", slice(3)), ("whole", slice(3, 6))]:
        labels = [label for own in seen for batch, _ in own[name][epoch] for label in batch]
        assert sorted(labels) == list(range(12))
    for own in seen:
        assert "shard=True" in own["warning"]
        assert own["whole"][:3] != own["whole"][3:]
        assert own["resumed"] == own["whole"][4:]
