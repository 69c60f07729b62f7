"""A generated client drives the application whose document it was made from."""

from datetime import date

import httpx2
import pytest
from pydantic import ValidationError

from tests.codegen.clients import pet_shop


@pytest.fixture(scope="module")
def generated(client_of):
    return client_of(pet_shop.app.openapi(), types="native")


@pytest.fixture(scope="module")
def url(serving):
    with serving(pet_shop.app) as url:
        yield url


@pytest.fixture
def models(generated):
    return generated[0]


@pytest.fixture
def module(generated):
    return generated[1]


@pytest.fixture
def api(module, url):
    with module.Client(url, api_key_header="k", http_basic=("ann", "p:w"), trust_env=False) as api:
        yield api


def test_parameters_of_every_location_arrive(api, models):
    (pet,) = api.list_pets(
        tag=["a b", "ü&="], limit=3, since=date(2020, 2, 29), x_trace="t", session="s"
    )
    assert isinstance(pet, models.Pet)
    assert (pet.name, pet.born, pet.tags) == ("3 t s", date(2020, 2, 29), ["a b", "ü&="])
    assert api.list_pets(since=None)[0].born is None
    assert api.get_pet(name="a b?#%").name == "a b?#%"


def test_a_body_and_its_key_arrive(api, models):
    added = api.add_pet(body=models.Pet(name="Rex", kind="dog", born=date(2021, 1, 2)))
    assert (added.name, added.born) == ("Rex for k", date(2021, 1, 2))


def test_forms_and_files_arrive(api, module):
    assert api.login(scope=["a", "b"], remember=True) == ["ann", "p:w", "a", "b", "True"]
    content = bytes(range(256)) + b"\r\n--boundary\r\n"
    photo = module.File(content, "cat.png", "image/png")
    assert api.mirror_photo(photo=photo, caption="hi") == b"cat.png image/png hi " + content
    assert api.mirror_photo(photo=b"x", caption="hi").endswith(b"octet-stream hi x")


def test_an_invalid_call_is_never_sent(api, models):
    pet = models.Pet(name="Rex", kind="dog", tags=["a", "b"])
    pet.tags.append("one too many")
    pet_shop.calls.clear()
    for call in (
        lambda: api.add_pet(body=pet),
        lambda: api.list_pets(limit=51),
        lambda: api.mirror_photo(photo=b"", caption="too long"),
    ):
        with pytest.raises(ValidationError):
            call()
    with pytest.raises(ValueError, match="name is empty"):
        api.get_pet(name="")
    assert pet_shop.calls == []


def test_a_listed_status_raises_its_typed_error(api, module, models):
    with pytest.raises(module.GetPetError404, match="No such pet") as caught:
        api.get_pet(name="nobody")
    assert (caught.value.status, caught.value.body) == (404, models.Problem(detail="No such pet"))


def test_a_newer_server_does_not_crash_the_client(api, models):
    pet = api.get_pet(name="newer")
    assert (pet.name, pet.kind) == ("Nemo", "fish")
    assert set(models.unknown_parts(pet).values()) == {"fish", 5}


@pytest.mark.parametrize(("name", "words"), [("broken", "breaks the"), ("proxy", "502 'Bad gate")])
def test_what_the_contract_does_not_allow_is_an_error_with_its_response(api, module, name, words):
    with pytest.raises(module.UnexpectedResponseError, match=words) as caught:
        api.get_pet(name=name)
    assert caught.value.response.content


def test_credentials_are_asked_for_and_renewed(api, module, url):
    with pytest.raises(module.MissingCredentialsError, match="needs http_bearer"):
        api.remove_pet(name="Rex")
    tokens = iter(["fresh", "stale"])
    with module.Client(url, http_bearer=lambda: next(tokens), trust_env=False) as renewing:
        assert renewing.remove_pet(name="Rex") is None
        with pytest.raises(module.ApiError, match="403"):
            renewing.remove_pet(name="Rex")


def test_options_belong_to_their_view(api):
    seen = []
    view = api.with_options(headers={"Authorization": "Bearer fresh"}, on_response=seen.append)
    with view:
        view.remove_pet(name="Rex")
    api.list_pets()
    assert [response.status_code for response in seen] == [204]


def test_a_client_of_ones_own_is_used_and_left_open(module, url):
    with httpx2.Client(base_url=url, headers={"X-Trace": "own"}, trust_env=False) as http:
        with module.Client(http=http) as api:
            assert "own" in api.list_pets()[0].name
        assert not http.is_closed
    with module.Client() as api, pytest.raises(ValueError, match="needs a base_url"):
        api.list_pets()


@pytest.mark.anyio
async def test_the_async_client_does_the_same(module, models, url):
    async with module.AsyncClient(url, api_key_header="k", trust_env=False) as api:
        assert (await api.add_pet(body=models.Pet(name="Rex", kind="cat"))).name == "Rex for k"
        with pytest.raises(module.GetPetError404):
            await api.get_pet(name="nobody")
