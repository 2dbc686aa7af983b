"""Real weights from Hugging Face, written as whisper.cpp and llama.cpp read them."""

import json
import re
import struct
from pathlib import Path

import numpy as np
import pytest

from program import ROOT

# They take a while to fetch, so they outlast a run of the tests.
FOLDER = ROOT / "build/tests/weights"


class Repository:
    def __init__(self, name):
        self.name = name

    def file(self, name):
        hub = pytest.importorskip("huggingface_hub")
        try:
            return Path(hub.hf_hub_download(self.name, name))
        except OSError as error:
            pytest.skip(f"{self.name} cannot be downloaded: {error}")

    def json(self, name):
        return json.loads(self.file(name).read_text())

    def tensors(self):
        stored = pytest.importorskip("safetensors.torch").load_file(self.file("model.safetensors"))
        return {name: tensor.float().numpy() for name, tensor in stored.items()}


def made(name, write):
    path = FOLDER / name
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        write(partial := path.with_suffix(".partial"))
        partial.rename(path)
    return path


def renamed(name, rules):
    for pattern, replacement in rules:
        name = re.sub(pattern, replacement, name)
    return name


# The second version of quantisation, and its seventh kind.
MOSTLY_Q8 = 2007
WHISPER_NAMES = [
    (r"^model\.", ""),
    (r"\.layers\.", ".blocks."),
    ("self_attn_layer_norm", "attn_ln"),
    ("encoder_attn_layer_norm", "cross_attn_ln"),
    ("final_layer_norm", "mlp_ln"),
    ("self_attn", "attn"),
    ("encoder_attn", "cross_attn"),
    ("q_proj", "query"),
    ("k_proj", "key"),
    ("v_proj", "value"),
    ("out_proj", "out"),
    ("fc1", "mlp.0"),
    ("fc2", "mlp.2"),
    ("embed_positions.weight", "positional_embedding"),
    ("embed_tokens", "token_embedding"),
    ("encoder.layer_norm", "encoder.ln_post"),
    ("decoder.layer_norm", "decoder.ln"),
]


def bytes_of(token):
    """A byte-level vocabulary spells each unprintable byte as a letter from U+0100 on."""
    printable = {*range(33, 127), *range(161, 173), *range(174, 256)}
    others = sorted(set(range(256)) - printable)
    return bytes(code if code < 256 else others[code - 256] for code in map(ord, token))


def write_whisper(path):
    gguf = pytest.importorskip("gguf")
    kinds, source = gguf.GGMLQuantizationType, Repository("openai/whisper-tiny")
    config, vocabulary = source.json("config.json"), source.json("vocab.json")
    filters = np.float32(source.json("preprocessor_config.json")["mel_filters"])
    sizes = ["vocab_size", "max_source_positions", "d_model", "encoder_attention_heads"]
    sizes += ["encoder_layers", "max_target_positions", "d_model", "decoder_attention_heads"]
    sizes += ["decoder_layers", "num_mel_bins"]
    with path.open("wb") as file:

        def put(*numbers):
            file.write(struct.pack(f"<{len(numbers)}i", *numbers))

        file.write(b"lmgg")
        put(*(config[size] for size in sizes), MOSTLY_Q8, *filters.shape)
        file.write(filters.tobytes())
        put(len(vocabulary))
        for token in map(bytes_of, sorted(vocabulary, key=vocabulary.get)):
            put(len(token))
            file.write(token)
        for name, values in source.tensors().items():
            name = renamed(name, WHISPER_NAMES).encode()
            kind = kinds.F16 if values.ndim == 3 else kinds.F32
            # conda-forge's build, which has no AVX, is three times as fast on 8 bits as on halves.
            if values.ndim == 2 and b"positional" not in name:
                kind = kinds.Q8_0
            shape = (*values.shape, 1) if b"conv" in name and b"bias" in name else values.shape
            put(len(shape), len(name), kind, *reversed(shape))
            file.write(name + gguf.quantize(values, kind).tobytes())


def finish_gguf(writer, tensors, matrices=np.float16):
    for name, values in tensors.items():
        writer.add_tensor(name, values.astype(matrices if values.ndim == 2 else np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def add_tokenizer(writer, source, size):
    tokenizer, settings = source.json("tokenizer.json"), source.json("tokenizer_config.json")
    special = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    numbers = tokenizer["model"]["vocab"] | special
    tokens = sorted(numbers, key=numbers.get)
    assert len(tokens) == size
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([3 if token in special else 1 for token in tokens])
    writer.add_token_merges([one if isinstance(one, str) else " ".join(one) for one in merges])
    writer.add_bos_token_id(numbers[settings["bos_token"]])
    writer.add_eos_token_id(numbers[settings["eos_token"]])
    writer.add_add_bos_token(False)
    writer.add_chat_template(settings["chat_template"])


def write_llama(path, source, config, tensors):
    gguf = pytest.importorskip("gguf")
    writer = gguf.GGUFWriter(path, "llama")
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    add_tokenizer(writer, source, config["vocab_size"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    written = {}
    for name, values in tensors.items():
        # llama.cpp turns neighbouring pairs, where Transformers turns a head's two halves.
        if count := heads.get(name.split(".")[-2]):
            halves = values.reshape(count, 2, -1, values.shape[1])
            values = halves.swapaxes(1, 2).reshape(values.shape)
        written[names.get_name(name, [".weight"])] = values
    finish_gguf(writer, written)


VISION_NAMES = [
    (r"model\.connector\.modality_projection\.proj", "mm.model.fc"),
    (r"model\.vision_model\.", "v."),
    (r"embeddings\.(patch|position)_embedding", r"\1_embd"),
    (r"encoder\.layers", "blk"),
    (r"self_attn\.(q|k|v|out)_proj", r"attn_\1"),
    (r"layer_norm(\d)", r"ln\1"),
    (r"mlp\.fc1", "ffn_up"),
    (r"mlp\.fc2", "ffn_down"),
    ("post_layernorm", "post_ln"),
]


def write_projector(path, source):
    writer = pytest.importorskip("gguf").GGUFWriter(path, "clip")
    config, pixels = source.json("config.json"), source.json("preprocessor_config.json")
    tensors = {renamed(name, VISION_NAMES): one for name, one in source.tensors().items()}
    tensors = {name: one for name, one in tensors.items() if name.startswith(("v.", "mm."))}
    vision = config["vision_config"]
    # Half the side takes a tenth of the time. The patches then have every other place.
    side, places = vision["image_size"] // 2, tensors["v.position_embd.weight"]
    grid = places.reshape(vision["image_size"] // vision["patch_size"], -1, places.shape[1])
    tensors["v.position_embd.weight"] = grid[::2, ::2].reshape(-1, places.shape[1])
    numbers = {
        "image_size": side,
        # No larger than the network's input, so that a picture is one tile.
        "preproc_image_size": side,
        "patch_size": vision["patch_size"],
        "embedding_length": vision["hidden_size"],
        "feed_forward_length": len(tensors["v.blk.0.ffn_up.bias"]),
        "projection_dim": config["text_config"]["hidden_size"],
        "block_count": sum(name.endswith("ln1.bias") for name in tensors),
        "attention.head_count": vision["num_attention_heads"],
        "projector.scale_factor": config["scale_factor"],
    }
    writer.add_string("clip.projector_type", "idefics3")
    writer.add_bool("clip.has_vision_encoder", True)
    writer.add_bool("clip.use_gelu", True)
    for key, number in numbers.items():
        writer.add_uint32(f"clip.vision.{key}", number)
    writer.add_float32("clip.vision.attention.layer_norm_epsilon", 1e-6)
    writer.add_array("clip.vision.image_mean", pixels["image_mean"])
    writer.add_array("clip.vision.image_std", pixels["image_std"])
    finish_gguf(writer, tensors, np.float32)


def whisper():
    return made("whisper-tiny.bin", write_whisper)


def chat_model():
    source = Repository("HuggingFaceTB/SmolLM2-135M-Instruct")
    return made(
        "smollm2.gguf",
        lambda path: write_llama(path, source, source.json("config.json"), source.tensors()),
    )


def vision_model():
    """The model and its projector."""
    source = Repository("HuggingFaceTB/SmolVLM-256M-Instruct")

    def write_text_part(path):
        tensors = source.tensors().items()
        own = {
            name.replace("text_model.", ""): values
            for name, values in tensors
            if "text_model" in name or "lm_head" in name
        }
        write_llama(path, source, source.json("config.json")["text_config"], own)

    return (
        made("smolvlm.gguf", write_text_part),
        made("smolvlm-mmproj.gguf", lambda path: write_projector(path, source)),
    )
