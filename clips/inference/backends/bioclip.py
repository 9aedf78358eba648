from collections.abc import Callable
from pathlib import Path
from typing import Any

from clips.inference.backends.zero_shot import ZeroShot


class BioClip(ZeroShot):
    species_form = "{scientific_name} with common name {name}"

    @staticmethod
    def image_encoder(folder: Path) -> Any:
        import open_clip
        import torch

        class Encoder(torch.nn.Module):
            def __init__(self) -> None:
                super().__init__()
                model = open_clip.create_model(f"local-dir:{folder}")
                colours = open_clip.get_model_preprocess_cfg(model)
                self.vision = model.visual
                self.register_buffer("mean", torch.tensor(colours["mean"]).view(1, 3, 1, 1))
                self.register_buffer("deviation", torch.tensor(colours["std"]).view(1, 3, 1, 1))

            def forward(self, images: Any) -> tuple[Any]:
                embeddings = self.vision((images - self.mean) / self.deviation)
                return (torch.nn.functional.normalize(embeddings, dim=-1),)

        return Encoder().eval()

    @staticmethod
    def text_encoder(folder: Path) -> tuple[Callable[[list[str]], Any], float]:
        import open_clip

        model = open_clip.create_model(f"local-dir:{folder}").eval()
        tokenize = open_clip.get_tokenizer(f"local-dir:{folder}")
        positions, mask = model.positional_embedding.data, model.attn_mask

        def encode(texts: list[str]) -> Any:
            """No token sees a later one, so the padding, which is most of the work, is left out."""
            tokens = tokenize(texts)
            length = int(tokens.argmax(dim=1).max()) + 1  # the token that ends a text has the highest number
            model.positional_embedding.data, model.attn_mask = positions[:length], mask[:length, :length]
            return model.encode_text(tokens[:, :length])

        return encode, model.logit_scale.exp().item()
