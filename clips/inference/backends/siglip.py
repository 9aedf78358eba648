from collections.abc import Callable
from pathlib import Path
from typing import Any

from clips.inference.backends import network, quantising
from clips.inference.backends.zero_shot import ZeroShot

# It was trained on texts that were padded to this length, and reads its answer from the last token.
TOKENS = 64


class Siglip(ZeroShot):
    padding = "</s>"

    @staticmethod
    def image_encoder(folder: Path) -> Any:
        import torch

        class Encoder(torch.nn.Module):
            def __init__(self) -> None:
                super().__init__()
                self.vision = network.from_transformers("SiglipModel", folder).vision_model

            def forward(self, images: Any) -> tuple[Any]:
                embeddings = self.vision(pixel_values=images * 2 - 1).pooler_output
                return (torch.nn.functional.normalize(embeddings, dim=-1),)

        return Encoder().eval()

    @classmethod
    def text_encoder(cls, folder: Path) -> tuple[Callable[[list[str]], Any], float]:
        import torch
        from tokenizers import Tokenizer

        model = network.from_transformers("SiglipModel", folder)
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.enable_truncation(TOKENS)
        padding_id = tokenizer.token_to_id(cls.padding)
        tokenizer.enable_padding(length=TOKENS, pad_token=cls.padding, pad_id=padding_id)

        def encode(texts: list[str]) -> Any:
            encodings = tokenizer.encode_batch([text.lower() for text in texts])
            tokens = torch.tensor([encoding.ids for encoding in encodings])
            return model.text_model(input_ids=tokens).pooler_output

        return encode, model.logit_scale.exp().item()


class Siglip2(Siglip):
    padding, person_bias = "<pad>", -1.0
    quantise = staticmethod(quantising.with_outliers)
