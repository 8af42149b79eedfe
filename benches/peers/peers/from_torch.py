"""f32 models: PyTorch -> torch-mlir -> TOSA. PyTorch's outputs are the expected values."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import litert_torch
import timm
import torch
import transformers
from torch_mlir import fx

from . import flops, samples
from .store import Case, Entry

Inputs = tuple[torch.Tensor, ...]

torch.set_num_threads(1)


class Call(torch.nn.Module):
    """Gives a model plain tensors for arguments and results."""

    def __init__(self, model: torch.nn.Module, call: Callable[..., torch.Tensor | Inputs]) -> None:
        super().__init__()
        self.model, self.call = model, call

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor | Inputs:
        return self.call(self.model, *inputs)


@torch.no_grad()
def export(entry: Entry, model: torch.nn.Module, inputs: Sequence[Inputs]) -> None:
    model.eval()
    cases = []
    for arguments in inputs:
        result = model(*arguments)
        results = result if isinstance(result, tuple) else (result,)
        cases.append(Case([a.numpy() for a in arguments], [r.contiguous().numpy() for r in results]))

    for part in model.modules():  # torch-mlir cannot import a non-persistent buffer.
        part._non_persistent_buffers_set.clear()
    program = torch.export.export(model, inputs[0])
    module = fx.export_and_import(program, output_type="tosa").operation
    with (entry / "model.mlir").open("w") as text:
        module.print(file=text)
    with (entry / "model.mlirbc").open("wb") as bytecode:
        module.write_bytecode(bytecode)

    torch.onnx.export(program, f=entry / "model.onnx", external_data=False, verbose=False)
    litert_torch.convert(model, inputs[0]).export(str(entry / "model.tflite"))
    entry.finish(cases, flops.count(entry / "model.mlir"))


def images(size: int = 224) -> torch.Tensor:
    return torch.from_numpy(samples.normalized_images(size)).permute(0, 3, 1, 2).contiguous()


def image_inputs(size: int = 224) -> list[Inputs]:
    return [(image[None].clone(),) for image in images(size)[:2]]


def text_inputs(repository: str, length: int) -> list[Inputs]:
    """Token ids and attention masks, cut or padded to length."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    options = {"max_length": length, "padding": "max_length", "truncation": True, "return_tensors": "pt"}
    encoded = [tokenizer(text, **options) for text in samples.TEXTS]
    return [(e.input_ids, e.attention_mask) for e in encoded]


@torch.no_grad()
def seeded(create: Callable[[], torch.nn.Module]) -> torch.nn.Module:
    """Seeded weights, with batch-norm statistics measured on the sample images."""
    torch.manual_seed(0)
    model = create().train()
    for norm in model.modules():
        if isinstance(norm, torch.nn.BatchNorm2d):
            norm.weight.uniform_(0.5, 1.0)
            norm.bias.uniform_(0.2, 1.0)
            norm.momentum = 1.0
    model(images())
    return model


def resnet18(entry: Entry) -> None:
    export(entry, timm.create_model("resnet18.a1_in1k", pretrained=True), image_inputs())


def resnet50(entry: Entry) -> None:
    export(entry, timm.create_model("resnet50.a1_in1k", pretrained=True), image_inputs())


def mobilenet_v2(entry: Entry) -> None:
    export(entry, seeded(lambda: timm.create_model("mobilenetv2_100")), image_inputs())


def dinov2_small(entry: Entry) -> None:
    model = transformers.AutoModel.from_pretrained("facebook/dinov2-small")
    export(entry, Call(model, lambda m, pixels: m(pixels).last_hidden_state), image_inputs())


def minilm_l6(entry: Entry) -> None:
    def embed(model: torch.nn.Module, ids: torch.Tensor, mask: torch.Tensor) -> Inputs:
        tokens = model(input_ids=ids, attention_mask=mask).last_hidden_state
        weights = mask[..., None].float()
        return tokens, torch.nn.functional.normalize((tokens * weights).sum(1) / weights.sum(1))

    repository = "sentence-transformers/all-MiniLM-L6-v2"
    export(entry, Call(transformers.AutoModel.from_pretrained(repository), embed), text_inputs(repository, 128))


def distilgpt2(entry: Entry) -> None:
    repository = "distilbert/distilgpt2"
    model = transformers.AutoModelForCausalLM.from_pretrained(repository)
    inputs = [(ids,) for ids, _ in text_inputs(repository, 64)]
    export(entry, Call(model, lambda m, ids: m(ids, use_cache=False).logits), inputs)
