"""Converts a SmolLM2 checkpoint for llama.cpp: to_gguf.py FOLDER OUTPUT."""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors


def add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    ids: dict[str, int] = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(ids, key=ids.__getitem__)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def add_weights(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    eight_bits = gguf.GGMLQuantizationType.Q8_0
    for name, tensor in safetensors.deserialize((folder / "model.safetensors").read_bytes()):
        # A bfloat16 is the upper half of a float32.
        halves = np.frombuffer(tensor["data"], np.uint16).astype(np.uint32)
        values = (halves << 16).view(np.float32).reshape(tensor["shape"])
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring rows, where the checkpoint rotates a head's two halves.
            heads = values.reshape(-1, 2, head_size // 2, values.shape[1])
            values = heads.swapaxes(1, 2).reshape(values.shape)
        known_as = names.get_name(name, try_suffixes=[".weight"]) or name
        if values.ndim == 1:
            writer.add_tensor(known_as, values)
        else:
            writer.add_tensor(known_as, gguf.quantize(values, eight_bits), raw_dtype=eight_bits)


def main(folder: Path, output: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(output, "llama")
    add_shape(writer, config)
    add_tokenizer(writer, folder)
    add_weights(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
