"""Cell crops to features with a pretrained EfficientNet-B0, one stain at a time, as in the cmVIP paper."""

import platform
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import timm
import torch
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from kcml_assets.errors import InputError

NETWORK = "efficientnet_b0.ra_in1k"
CROP = 128
INPUT = 224
WIDTH = 1280
# On a CPU, a few images' activations stay in its cache; a GPU needs many to be busy.
BATCH = {"cpu": 4, "cuda": 256}


def crop_cells(images: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Cells x stains x 128 x 128 around each x and y. Past the border, the image is mirrored."""
    padded = np.pad(images, [(0, 0), (CROP // 2, CROP // 2 + 1), (CROP // 2, CROP // 2 + 1)], "reflect")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (CROP, CROP), axis=(1, 2))
    x, y = np.round(centres).astype(int).T
    return windows.transpose(1, 2, 0, 3, 4)[y, x]


def pretrained_network(weights: Path | None = None) -> nn.Module:
    """timm's network without its classifier, from a file of weights or else the model hub."""
    try:
        source = {"file": str(weights)} if weights else None
        return timm.create_model(
            NETWORK, pretrained=True, pretrained_cfg_overlay=source, num_classes=0
        ).eval()
    except Exception as error:  # The hub's client and the weight formats each have errors of their own.
        cause = str(error).strip().split("\n")[0][:200]
        raise InputError(
            f"{weights or 'The model hub'} gave no weights for timm/{NETWORK} ({cause}). "
            "Download that model's model.safetensors, and set `weights` to its folder."
        ) from None


def network_input(crops: torch.Tensor) -> torch.Tensor:
    """Grey crops from 0 to 1 as the colour images of 224 pixels that the network was trained on."""
    mean = crops.new_tensor(timm.data.IMAGENET_DEFAULT_MEAN)[:, None, None]
    sd = crops.new_tensor(timm.data.IMAGENET_DEFAULT_STD)[:, None, None]
    return (nn.functional.interpolate(crops[:, None], INPUT, mode="bilinear") - mean) / sd


class Embedder:
    """The same function as timm's network, rearranged for inference.

    A CPU keeps single precision: bfloat16 is a quarter faster, but moves dim cells' features too far.
    """

    def __init__(self, network: nn.Module, device: str) -> None:
        self.device = device
        self.dtype = torch.float16 if device == "cuda" else torch.float32
        fuse = device == "cpu" and torch.backends.mkldnn.is_available() and platform.machine() == "x86_64"
        for block in list(network.modules()):
            for (name, layer), (next_name, following) in pairwise(list(block.named_children())):
                if isinstance(layer, nn.Conv2d) and isinstance(following, nn.BatchNorm2d):
                    folded = fuse_conv_bn_eval(layer, following)
                    setattr(block, name, _FusedConvolution(folded, following.act) if fuse else folded)
                    setattr(block, next_name, nn.Identity() if fuse else following.act)
        self.network = network.to(device, self.dtype, memory_format=torch.channels_last)

    def __call__(self, crops: np.ndarray) -> np.ndarray:
        """Cells x (1,280 for each stain in turn), from cells x stains x pixels between 0 and 1."""
        flat = torch.from_numpy(np.ascontiguousarray(crops, np.float32)).flatten(0, 1)
        features = np.empty((len(flat), WIDTH), np.float32)
        size = BATCH[self.device]
        with torch.inference_mode():
            for start in range(0, len(flat), size):
                batch = network_input(flat[start : start + size].to(self.device))
                batch = batch.to(self.dtype, memory_format=torch.channels_last)
                features[start : start + size] = self.network(batch).float().cpu().numpy()
        return features.reshape(len(crops), crops.shape[1] * WIDTH)


@lru_cache(maxsize=1)
def shared_embedder(weights: Path | None, modified: float, device: str) -> Embedder:
    """One for all of a process's threads, until the weights' file is `modified`."""
    return Embedder(pretrained_network(weights), device)


class _FusedConvolution(nn.Module):
    """A convolution and its activation as one oneDNN call, as torch.compile would make it without a compiler."""

    def __init__(self, layer: nn.Conv2d, activation: nn.Module) -> None:
        super().__init__()
        self.geometry = (layer.padding, layer.stride, layer.dilation, layer.groups)
        weight = layer.weight.detach().contiguous(memory_format=torch.channels_last)
        self.packed = torch.ops.mkldnn._reorder_convolution_weight(weight, *self.geometry)
        self.offset = layer.bias.detach()
        self.activation = {nn.SiLU: "swish", nn.Identity: "none"}[type(activation)]

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._convolution_pointwise(
            images, self.packed, self.offset, *self.geometry, self.activation, [], ""
        )
