"""What a command line says of its work.

A command line may hold keys, and belongs to another user. So only the words below are ever kept.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

TRAINING_WORDS = frozenset(
    {
        *("train", "training", "trainer", "pretrain", "pretraining", "finetune", "finetuning"),
        *("sft", "dpo", "grpo", "axolotl", "torchtitan", "torchtune"),
        *("--do-train", "--learning-rate", "--lr", "--epochs", "--num-train-epochs"),
        *("--gradient-accumulation-steps", "--weight-decay"),
    }
)
SERVING_WORDS = frozenset(
    {
        *("serve", "serving", "infer", "inference", "predict", "vllm", "sglang", "ollama"),
        *("tritonserver", "torchserve", "lmdeploy", "llama-server", "text-generation-server"),
        *("text-generation-launcher", "text-embeddings-router", "--served-model-name"),
    }
)
_KNOWN = TRAINING_WORDS | SERVING_WORDS
_SCRIPT = re.compile(r"\.(py|sh)$")


def telling_words(commands: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({word for command in commands for word in _words(command)}))


@lru_cache(maxsize=256)
def _words(command: str) -> frozenset[str]:
    """Of programs, scripts, modules and flags. Folders and values name data, not the work."""
    found: set[str] = set()
    for before, argument in pairwise(["", *command.lower().split()]):
        name = re.split(r"[/\\]", argument)[-1]
        if argument.startswith("-"):
            found.add(argument.partition("=")[0].replace("_", "-"))
        elif not before or before == "-m" or _SCRIPT.search(name):
            found.update([name.removesuffix(".exe"), *re.split("[^a-z]+", name)])
        elif not before.startswith("-"):  # a subcommand, or a program behind its interpreter
            found.add(name if before.rpartition("/")[2].startswith("python") else argument)
    return frozenset(found & _KNOWN)
