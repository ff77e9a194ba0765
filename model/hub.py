"""Pretrained weights from the Hugging Face hub, at pinned revisions, as arrays under timm's names."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from filelock import FileLock
from huggingface_hub import cached_assets_path, constants, get_session, hf_hub_download, hf_hub_url
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]
from PIL import Image
from safetensors.numpy import load_file, save_file
from tqdm import tqdm

from whatsit.model.errors import CheckpointError
from whatsit.model.tensors import Tensors

# Some mirrors ask for an HF_HUB_ETAG_TIMEOUT of decades. The hub's transport fails on any that is over 24 days.
constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 24 * 60 * 60)

TIMM_REVISIONS = {
    "efficientnet_b0.ra_in1k": "1b5383e5f79cc0f7fc067e372f8f26a5fa73f26a",
    "tf_efficientnet_b0.ns_jft_in1k": "625afb926af7ee851c12bdfef4520d7b2ba679d5",
    "vit_small_patch14_reg4_dinov2.lvd142m": "c04b5193082a8d5b0c4856c7937384a48136c5de",
}
SEGMENTER_PATCH = 14

SIGLIP = "google/siglip2-base-patch16-224"
SIGLIP_REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
HEADER = range(8, 49_024)
TOWER = range(1_129_264_008, 1_500_800_904)
"""Bytes of that repository's `model.safetensors`. The rest is the text tower, which is three times as large."""
SHA256 = "c2bf2b2b525795b4b383f18ed50a649b80f87d5c71bd365d326cf425ab988e96"
"""Of the header and the tower."""
PATCH, TRAINED_GRID = 16, 14
TIMM_NAMES = {
    "vision_model.": "",
    "embeddings.patch_embedding": "patch_embed.proj",
    "embeddings.position_embedding.weight": "pos_embed",
    "encoder.layers": "blocks",
    "self_attn.out_proj": "attn.proj",
    "layer_norm": "norm",
}


@contextmanager
def downloading(repository: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub's client raises its own errors, its transport's and the disk's.
        raise CheckpointError(
            "weights_unavailable",
            f"Can't download the weights of {repository} from huggingface.co: {error}\n"
            "The first start needs the network. Check the connection or HTTPS_PROXY, or set HF_HOME to a copy of "
            "another machine's Hugging Face cache.",
        ) from error


def timm_file(name: str) -> str:
    with downloading(f"timm/{name}"):
        return hf_hub_download(f"timm/{name}", "model.safetensors", revision=TIMM_REVISIONS.get(name))


def backbone_weights(name: str) -> Tensors:
    return load_file(timm_file(name))


def segmenter_weights(name: str, side: int) -> Tensors:
    """Its positions are resampled to the patches of `side` pixels, as timm does it."""
    weights, grid = backbone_weights(name), side // SEGMENTER_PATCH
    positions = weights["pos_embed"][0]
    planes = positions.T.reshape(positions.shape[1], round(len(positions) ** 0.5), -1)
    resized = [np.asarray(Image.fromarray(plane).resize((grid, grid), Image.Resampling.BICUBIC)) for plane in planes]
    return weights | {"pos_embed": np.reshape(resized, (1, len(planes), -1)).transpose(0, 2, 1)}


def verifier_weights(side: int) -> Tensors:
    """Of SigLIP 2's image tower, for pictures of `side` pixels."""
    with downloading(SIGLIP):
        original = load_file(_download_tower())
    weights = {}
    for name, tensor in original.items():
        for old, new in TIMM_NAMES.items():
            name = name.replace(old, new)
        weights[name] = tensor
    for name in [name for name in weights if "self_attn.q_proj" in name]:
        parts = [weights[name.replace("q_proj", f"{part}_proj")] for part in "qkv"]
        weights[name.replace("self_attn.q_proj", "attn.qkv")] = np.concatenate(parts)
    # Each patch takes the nearest trained position. Neighbouring ones differ too much to be blended: at 160 px the
    # tower's output has a cosine of 0.94 with that at 224 px this way, and of 0.84 with timm's own resampling.
    nearest = ((np.arange(side // PATCH) + 0.5) * TRAINED_GRID * PATCH / side).astype(int)
    return weights | {"pos_embed": weights["pos_embed"][(TRAINED_GRID * nearest[:, None] + nearest).ravel()][None]}


def _download_tower() -> Path:
    """Into the hub's own cache, at half precision. Its client can only fetch whole files."""
    path = cached_assets_path("whatsit", SIGLIP, SIGLIP_REVISION) / "image-tower.safetensors"
    if path.exists():
        return path
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            header, tower = _fetch(HEADER), _fetch(TOWER)
            digest = hashlib.sha256(header)
            digest.update(tower)
            if digest.hexdigest() != SHA256:
                raise ValueError("what arrived is not the pinned revision")
            tensors = {}
            for name, entry in json.loads(header).items():
                if name.startswith("vision_model."):
                    start, end = (HEADER.stop + offset - TOWER.start for offset in entry["data_offsets"])
                    tensors[name] = np.frombuffer(tower[start:end], "<f4").reshape(entry["shape"]).astype(np.float16)
            save_file(tensors, path.with_suffix(".partial"))
            path.with_suffix(".partial").replace(path)
    return path


def _fetch(span: range) -> bytearray:
    url = hf_hub_url(SIGLIP, "model.safetensors", revision=SIGLIP_REVISION)
    headers = build_hf_headers() | {"Range": f"bytes={span.start}-{span.stop - 1}", "Accept-Encoding": "identity"}
    data = bytearray()
    with (
        get_session().stream("GET", url, headers=headers, follow_redirects=True, timeout=300) as response,
        tqdm(desc=SIGLIP, total=len(span), unit="B", unit_scale=True, delay=1) as progress,
    ):
        if response.status_code != 206:
            raise ValueError(f"a request for a part of the file got status {response.status_code}")
        for chunk in response.iter_bytes():
            data += chunk
            progress.update(len(chunk))
    return data
