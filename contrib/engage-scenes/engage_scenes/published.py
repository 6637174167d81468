"""The backbone of the shipped model, as `engage models fetch` downloads it."""

from engage_fw import ModelFile

DINOV2 = "facebook/dinov2-small"
_REVISION = f"https://huggingface.co/{DINOV2}/resolve/ed25f3a31f01632728cabb09d1542f84ab7b0056"
_HASHES = {
    "config.json": "1809f83e3bdb1609a501a610ad4a742f4fd8ae44d72ca4aa0df52d1f2ac8628d",
    "preprocessor_config.json": "14e780d86fa1861f8751f868d7f45425b5feb55c38ca26f152ca5097ab30f828",
    "model.safetensors": "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
}
DINOV2_FILES = tuple(
    ModelFile(f"dinov2-small/{file}", f"{_REVISION}/{file}", sha256)
    for file, sha256 in _HASHES.items()
)
