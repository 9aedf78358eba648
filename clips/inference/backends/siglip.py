from collections.abc import Callable
from pathlib import Path
from typing import Any

from clips.inference.backends import quantising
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
                self.vision = _load(folder).vision_model

            def forward(self, images: Any) -> tuple[Any]:
                embeddings = self.vision(pixel_values=images * 2 - 1).pooler_output
                return (torch.nn.functional.normalize(embeddings, dim=-1),)

        return Encoder().eval()

    @classmethod
    def text_encoder(cls, folder: Path) -> tuple[Callable[[list[str]], Any], float]:
        import torch
        from tokenizers import Tokenizer

        model, tokenizer = _load(folder), Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.enable_truncation(TOKENS)
        tokenizer.enable_padding(
            length=TOKENS, pad_token=cls.padding, pad_id=tokenizer.token_to_id(cls.padding)
        )

        def encode(texts: list[str]) -> Any:
            tokens = torch.tensor(
                [encoding.ids for encoding in tokenizer.encode_batch([text.lower() for text in texts])]
            )
            return model.text_model(input_ids=tokens).pooler_output

        return encode, model.logit_scale.exp().item()


class Siglip2(Siglip):
    padding, person_bias = "<pad>", -1.0
    quantise = staticmethod(quantising.with_outliers)


def _load(folder: Path) -> Any:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers.SiglipModel.from_pretrained(folder, local_files_only=True).eval()
