"""Finds out which field of a record its path takes, where the names do not tell."""

from stipula.probing.calling import Caller
from stipula.probing.records import Call, Record, fields_of
from stipula.probing.refusals import NOT_THERE

_MOST_FIELDS_TRIED = 6


async def learn_key(caller: Caller, record: Record) -> None:
    """If the record cannot be read by its likeliest field, look for the one by which it can.

    `/users/{user}` may take an id or a login. Each collection is settled by its first record.
    """
    collection = record.collection
    reader = collection.item_operation("GET")
    if reader is None or collection.is_key_settled or collection.expressions:
        return
    collection.is_key_settled = True
    plan = caller.plans[reader]
    read = await caller.send(await caller.prepare(plan, record=record))
    if record in read.records and read.status not in NOT_THERE:
        return
    # A number, such as an amount, might be the id of somebody's record by chance.
    texts = [key for key, field in record.fields.items() if isinstance(field.value, str)]
    for key in texts[:_MOST_FIELDS_TRIED]:
        stand_in = Record.under_key(collection, record.fields[key].value, record.parents)
        read = await caller.send(await caller.prepare(plan, record=stand_in))
        if stand_in in read.records and _shows(read, record, key):
            caller.resources.prefer_key(collection, key)
            caller.book.index_again(collection)
            return


def _shows(read: Call, record: Record, key: str) -> bool:
    """Tell whether the reply is this very record, with each field as we know it."""
    shown = fields_of(read.reply.get("body"), None, record.collection.noun)
    if not read.has_succeeded or key not in shown:
        return False
    shared = shown.keys() & record.fields.keys()
    return all(shown[name].value == record.fields[name].value for name in shared)
