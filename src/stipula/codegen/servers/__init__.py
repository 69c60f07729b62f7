"""The server of a contract, generated beside its models as an abstract class to fill in."""
