"""Where a Whisper model's files are. Nothing here downloads anything."""

from contextlib import suppress
from pathlib import Path

from engage_fw import ConfigError, ModelFile, model_folder

WEIGHTS = "model.safetensors"
SHARED = {
    "preprocessor_config.json": "9b5cd03a36fbb8a627c64d98a5b5b126ead95a77720723944487311f0110b666",
    "tokenizer.json": "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566",
    "tokenizer_config.json": "2a4c4281cf9f51ac6ccc406fdc711a087afe6530f671fa7b80953edc498275ce",
}
OWN = ("config.json", "generation_config.json", WEIGHTS)
# Each model's revision at Hugging Face, and the SHA-256 of each of its `OWN` files.
PINNED = {
    "openai/whisper-tiny": (
        "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
        "ffdccec4f3211f4c63310f2b7098f309fe70f3952cedc5e4d11e43f5b2379b98",
        "a5d5325911f16e74001a72fa13d6e208eee51548f994646de1f4b4cc8b35b512",
        "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395",
    ),
    "openai/whisper-base": (
        "e37978b90ca9030d5170a5c07aadb050351a65bb",
        "a153c53883a6799b6f056b4a8d1a515c9926d03994682ba88a7616618d7da0c1",
        "444b3f636d2fff89dd9ecf549e2a085b61f7ff0fa0246d4628bac6a3b8cc9ba4",
        "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
    ),
    "openai/whisper-small": (
        "973afd24965f72e36ca33b3055d56a652f456b4d",
        "e6a2b489da1b5aed65a8eb8d1e7466fa867ad5643a8bc138ba708bd56b2875c4",
        "71565b8ef50d0bf7a1193ed4bbed195b94e70c18894d81bba2f1233dcec3ab53",
        "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b",
    ),
}


def _full_name(model: str) -> str:
    return model if "/" in model else f"openai/whisper-{model.removeprefix('whisper-')}"


def published_files(model: str) -> list[ModelFile]:
    """The files of a pinned model. A folder or any other name has none."""
    name = _full_name(model)
    if name not in PINNED or Path(model).is_dir():
        return []
    revision, *hashes = PINNED[name]
    url = f"https://huggingface.co/{name}/resolve/{revision}"
    return [
        ModelFile(f"{name.removeprefix('openai/')}/{file}", f"{url}/{file}", sha256)
        for file, sha256 in (SHARED | dict(zip(OWN, hashes, strict=True))).items()
    ]


def folder_of(model: str) -> Path:
    """The user's folder, what `engage models fetch` brought, or else Hugging Face's cache."""
    if (folder := Path(model).expanduser()).is_dir():
        return _complete(folder)
    files = published_files(model)
    if files and all((model_folder() / file.name).exists() for file in files):
        return [file.locate() for file in files][-1].parent
    if cached := _in_hub_cache(_full_name(model)):
        return _complete(cached)
    if files:
        raise ConfigError(
            f"the model {model} is not downloaded; "
            f"run `engage models fetch whisper --set whisper.model={model}`"
        )
    raise ConfigError(
        f"{model} is neither a folder, nor tiny, base or small, nor a model in Hugging Face's "
        "cache, where `hf download NAME` puts one"
    )


def _in_hub_cache(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # it cannot be the name of a model
        if isinstance(weights := try_to_load_from_cache(name, WEIGHTS), str):
            return Path(weights).parent
    return None


def _complete(folder: Path) -> Path:
    for file in (*OWN, "preprocessor_config.json"):
        if not (folder / file).is_file():
            raise ConfigError(f"{folder} has no {file}; it takes a model in Transformers' format")
    return folder
