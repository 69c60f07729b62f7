"""Tells what a command line says of its work.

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


def find_telling_words(commands: Iterable[str]) -> tuple[str, ...]:
    """Return the words of these command lines that suggest training or serving, sorted."""
    words: set[str] = set()
    for command in commands:
        words |= _find_words(command)
    return tuple(sorted(words))


@lru_cache(maxsize=256)
def _find_words(command: str) -> frozenset[str]:
    """Look at programs, scripts, modules and flags. Folders and values name data, not the work."""
    found: set[str] = set()
    for before, argument in pairwise(["", *command.lower().split()]):
        name = re.split(r"[/\\]", argument)[-1]
        if argument.startswith("-"):
            flag = argument.partition("=")[0]
            found.add(flag.replace("_", "-"))
        elif not before or before == "-m" or _SCRIPT.search(name):
            found.add(name.removesuffix(".exe"))
            found.update(re.split("[^a-z]+", name))
        elif before.rpartition("/")[2].startswith("python"):
            found.add(name)  # a program behind its interpreter
        elif not before.startswith("-"):
            found.add(argument)  # a subcommand
    return frozenset(found & _KNOWN)
