"""The handlers of the contract's operations, by what they act on."""
