#!/usr/bin/env python3
"""Trains a ResNet-18 for a few steps on a folder that has a folder of JPEG files for each class."""

import argparse
import itertools

import torch
import torchvision

from jetpeg.torch import ImageFolder, Loader


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--size", type=int, default=224)
    arguments = parser.parse_args()

    dataset = ImageFolder(arguments.folder)
    loader = Loader(
        dataset,
        arguments.batch_size,
        size=arguments.size,
        mean=(0.485, 0.456, 0.406),
        std=(0.229, 0.224, 0.225),
        shuffle=True,
    )
    torch.manual_seed(0)
    model = torchvision.models.resnet18(num_classes=len(dataset.classes)).to(loader.device)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)

    epochs = itertools.chain.from_iterable(itertools.repeat(loader, arguments.steps))
    for step, (images, labels) in enumerate(itertools.islice(epochs, arguments.steps), 1):
        loss = torch.nn.functional.cross_entropy(model(images), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        print(f"step {step}: loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
