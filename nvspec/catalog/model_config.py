"""Read a model's shape from a Hugging Face config.json."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nvspec.catalog.models import Model
from nvspec.core.errors import unusable
from nvspec.core.files import shown
from nvspec.tables.settings import read_json

# Each size, under the names that model families give it.
_KEYS = {
    "layers": ("num_hidden_layers", "n_layer", "n_layers", "num_layers"),
    "hidden": ("hidden_size", "n_embd", "n_embed", "d_model"),
    "heads": ("num_attention_heads", "n_head", "n_heads"),
    "vocab": ("vocab_size",),
    "kv_heads": ("num_key_value_heads", "num_kv_heads"),
    "head_dim": ("qk_nope_head_dim", "head_dim"),
    "ffn": ("intermediate_size_mlp", "intermediate_size", "ffn_dim", "n_inner"),
    "experts": ("n_routed_experts", "num_local_experts", "num_experts"),
    "top_k": ("num_experts_per_tok", "experts_per_token", "moe_topk"),
    "expert_ffn": ("moe_intermediate_size", "intermediate_size"),
    "shared_experts": ("n_shared_experts", "num_shared_experts"),
    "dense_layers": ("first_k_dense_replace",),
    "q_rank": ("q_lora_rank",),
    "kv_rank": ("kv_lora_rank",),
    "rope_dim": ("qk_rope_head_dim",),
    "window": ("sliding_window",),
}
_GATED_ACTIVATIONS = ("silu", "swiglu", "geglu", "gelu_pytorch_tanh")
_FULL_ATTENTION_PERIODS = {"gemma2": 2, "gemma3": 6}
_ATTENTION_LAYERS = {"full_attention", "sliding_attention", "chunked_attention"}
_OTHER_LAYERS = (
    "hybrid_override_pattern",
    "mamba_d_state",
    "full_attention_interval",
    "linear_attn_config",
    "attn_type_list",
    "block_configs",
    "ffn_config",
    "is_encoder_decoder",
)


def read_model_config(path: Path) -> Model:
    file, config = shown(path), _settings(path)
    sizes = {name: _size(config, keys, file) for name, keys in _KEYS.items()}
    needed = [
        "layers",
        "hidden",
        "heads",
        "vocab",
        *(["top_k", "expert_ffn"] if sizes["experts"] > 1 else []),
    ]
    if missing := [name for name in needed if not sizes[name]]:
        raise unusable(
            file, f"The file has no {_KEYS[missing[0]][0]}.", "Add it, or add a row to models.csv."
        )
    layer_types = list(map(str, config.get("layer_types") or []))
    if any(map(config.get, _OTHER_LAYERS)) or not _ATTENTION_LAYERS.issuperset(layer_types):
        cause = (
            "The model is not a decoder with attention in every layer,"
            " which is all that is modelled."
        )
        raise unusable(file, cause, "Add a row to models.csv that comes near it.")

    sizes["kv_heads"] = (
        1 if config.get("multi_query") is True else sizes["kv_heads"] or sizes["heads"]
    )
    sizes["head_dim"] = sizes["head_dim"] or sizes["hidden"] // sizes["heads"]
    sizes["ffn"] = sizes["ffn"] or 4 * sizes["hidden"]
    activation = config.get("hidden_act") or config.get("hidden_activation")
    is_gemma = str(config.get("model_type")).startswith("gemma")
    quantisation = config.get("quantization_config")
    quantisation = quantisation if isinstance(quantisation, dict) else {}
    method = str(quantisation.get("quant_method"))
    return Model(
        id=file,
        name=path.parent.name if path.name == "config.json" and path.parent.name else path.stem,
        gated=activation in _GATED_ACTIVATIONS or is_gemma,
        tied=config.get("tie_word_embeddings", is_gemma) is True,
        precision="fp8" if "fp8" in method else "bf16",
        source="",
        stored_bits=4 if "fp4" in method else _size(quantisation, ("bits",), file),
        window_layers=_window_layers(sizes, layer_types, config, file),
        **sizes | _experts(sizes, config, file),
    )


def _settings(path: Path) -> Mapping[str, Any]:
    """A model that also sees pictures keeps its language model's settings one level down."""
    config = read_json(path)
    if not isinstance(config, dict):
        raise unusable(shown(path), "The file holds no settings.", "Give a model's config.json.")
    inner = config.get("text_config")
    return config | inner if isinstance(inner, dict) else config


def _size(config: Mapping[str, Any], keys: tuple[str, ...], file: str) -> int:
    key = next((key for key in keys if config.get(key) is not None), None)
    value = config[key] if key else 0
    if not isinstance(value, int) or not 0 <= value < 2**32:
        raise unusable(file, f"{key} is {value!r}.", "Write one whole number.")
    return value


def _window_layers(
    sizes: Mapping[str, int], layer_types: list[str], config: Mapping[str, Any], file: str
) -> int:
    if not sizes["window"] or config.get("use_sliding_window") is False:
        return 0
    if layer_types:
        return layer_types.count("sliding_attention")
    family = str(config.get("model_type")).removesuffix("_text")
    period = _size(config, ("sliding_window_pattern",), file) or _FULL_ATTENTION_PERIODS.get(family)
    return sizes["layers"] - (sizes["layers"] // period if period else 0)


def _experts(sizes: Mapping[str, int], config: Mapping[str, Any], file: str) -> dict[str, int]:
    if sizes["experts"] <= 1:
        return dict.fromkeys(
            ("experts", "top_k", "expert_ffn", "shared_experts", "dense_layers"), 0
        )
    every = _size(config, ("interleave_moe_layer_step", "decoder_sparse_step"), file) or 1
    shared_width = _size(config, ("shared_expert_intermediate_size",), file)
    # Llama 4 has a shared expert, and no setting that says so.
    is_llama4 = str(config.get("model_type")).startswith("llama4")
    return {
        "dense_layers": sizes["dense_layers"] or sizes["layers"] - sizes["layers"] // every,
        "shared_experts": sizes["shared_experts"]
        or round(shared_width / sizes["expert_ffn"])
        or int(is_llama4),
    }
