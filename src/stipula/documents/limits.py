"""How large and how deep input may be. Past these, Stipula refuses it."""

MAX_FILE_BYTES = 64 * 2**20
MAX_NESTING = 128
MAX_ALIAS_EXPANSION = 1_000_000  # values that a YAML file's aliases stand for, all told
MAX_ALIAS_CHARACTERS = MAX_FILE_BYTES
MAX_REFERENCE_CHAIN = 256
MAX_CHAIN_NESTING = 2048  # subschemas inside one another, along one chain of references
MAX_DYNAMIC_COPIES = 10_000  # of definitions, one for each dynamic scope that they are used in
MAX_SERVED_FILES = 2000  # that the document of a running service refers to
