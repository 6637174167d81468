"""Google's SigLIP base model at 224 pixels, which is under Apache-2.0."""

from engage_fw import ModelFile

NAME = "siglip-base-patch16-224"
FOLDER = f"https://huggingface.co/google/{NAME}/resolve/7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"
WEIGHTS = ModelFile(
    name=f"{NAME}.safetensors",
    url=f"{FOLDER}/model.safetensors",
    sha256="2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
)
TOKENIZER = ModelFile(
    name=f"{NAME}.tokenizer.json",
    url=f"{FOLDER}/tokenizer.json",
    sha256="c6e405cb7c670d56636a9402c81023a55bc6c3c53d89cf02b92f5c5005bfe920",
)
