"""The image tower of SigLIP 2 (Tschannen et al., 2025), which checks what the search has found."""

import hashlib
import json
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock
from huggingface_hub import cached_assets_path, get_session, hf_hub_url
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]
from safetensors.numpy import save_file
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from model.networks.encoder import create_backbone, downloading

REPOSITORY = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
HEADER = range(8, 49_024)
TOWER = range(1_129_264_008, 1_500_800_904)
"""Bytes of the repository's `model.safetensors`. The rest is the text tower, which is three times as large."""
SHA256 = "c2bf2b2b525795b4b383f18ed50a649b80f87d5c71bd365d326cf425ab988e96"
"""Of the header and the tower."""
PATCH, TRAINED_GRID = 16, 14
DEPTH = 10
"""Of its 12 blocks. The last two tell one object from another of its kind no better."""
TIMM_NAMES = {
    "vision_model.": "",
    "embeddings.patch_embedding": "patch_embed.proj",
    "embeddings.position_embedding.weight": "pos_embed",
    "encoder.layers": "blocks",
    "self_attn.out_proj": "attn.proj",
    "layer_norm": "norm",
}


class Verifier(nn.Module):
    def __init__(self, side: int, width: int) -> None:
        super().__init__()
        options = {"img_size": side, "depth": DEPTH, "act_layer": "gelu_tanh", "global_pool": "", "final_norm": False}
        self.backbone = create_backbone("vit_base_patch16_siglip_224", False, **options)
        self.projection = nn.Linear(self.backbone.num_features, width)
        with downloading(REPOSITORY):
            weights = _for_timm(load_file(_download()))
        # Each patch takes the nearest trained position. Neighbouring ones differ too much to be blended: at 160 px the
        # tower's output has a cosine of 0.94 with that at 224 px this way, and of 0.84 with timm's own resampling.
        nearest = ((torch.arange(side // PATCH) + 0.5) * TRAINED_GRID * PATCH / side).long()
        weights["pos_embed"] = weights["pos_embed"][(TRAINED_GRID * nearest[:, None] + nearest).flatten()][None]
        self.backbone.load_state_dict({name: weights[name] for name in self.backbone.state_dict()})

    def patches(self, pictures: Tensor) -> Tensor:
        """Bytes (n, side, side, 3) -> (n, patches, 768), each of length 1."""
        scaled = pictures.permute(0, 3, 1, 2).to(self.backbone.pos_embed.dtype) / 127.5 - 1
        return functional.normalize(self.backbone.forward_features(scaled), dim=-1)

    def forward(self, pictures: Tensor) -> Tensor:
        """Bytes (n, side, side, 3) -> (n, patches, width)."""
        projected: Tensor = self.projection(self.patches(pictures))
        return projected


def _for_timm(original: dict[str, Tensor]) -> dict[str, Tensor]:
    weights = {}
    for name, tensor in original.items():
        for old, new in TIMM_NAMES.items():
            name = name.replace(old, new)
        weights[name] = tensor
    for name in [name for name in weights if "self_attn.q_proj" in name]:
        parts = [weights[name.replace("q_proj", f"{part}_proj")] for part in "qkv"]
        weights[name.replace("self_attn.q_proj", "attn.qkv")] = torch.cat(parts)
    return weights


def _download() -> Path:
    """Into the hub's own cache, at half precision. Its client can only fetch whole files."""
    path = cached_assets_path("whatsit", REPOSITORY, REVISION) / "image-tower.safetensors"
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
    url = hf_hub_url(REPOSITORY, "model.safetensors", revision=REVISION)
    headers = build_hf_headers() | {"Range": f"bytes={span.start}-{span.stop - 1}", "Accept-Encoding": "identity"}
    data = bytearray()
    with (
        get_session().stream("GET", url, headers=headers, follow_redirects=True, timeout=300) as response,
        tqdm(desc=REPOSITORY, total=len(span), unit="B", unit_scale=True, delay=1) as progress,
    ):
        if response.status_code != 206:
            raise ValueError(f"a request for a part of the file got status {response.status_code}")
        for chunk in response.iter_bytes():
            data += chunk
            progress.update(len(chunk))
    return data
