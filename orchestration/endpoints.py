"""Lays a role's model over the team's, so that no server gets what was meant for another."""

import os

from thinkpause.models import catalogue, weights
from thinkpause.settings import Config, ModelSettings, RoleConfig

_SAMPLING = {"temperature", "top_p", "seed"}
_MAY_HOLD_A_SECRET = {"api_key_env", "extra_body", "headers_env"}


def settings_of(config: Config, role: RoleConfig, name: str) -> ModelSettings:
    """The settings of the role called `name`."""
    own = role.model.model_dump(exclude_unset=True) if role.model else {}
    shared = config.model
    if "base_url" not in own and _embedded_instead(own.get("model"), shared.model):
        return _only(shared, _SAMPLING).merged(own)
    laid_over = shared.merged(own)
    solver = shared.merged(
        config.solver.model.model_dump(exclude_unset=True) if config.solver.model else {}
    )
    # A `[model]` that names neither a model nor a server holds the settings of the Solver's.
    owner = shared if shared.model or shared.base_url else solver
    if _server(laid_over) in (_server(owner), None):
        return laid_over
    apart = _only(shared, ModelSettings.model_fields.keys() - _MAY_HOLD_A_SECRET).merged(own)
    taken = {
        other.api_key_env
        for other in (owner, solver)
        if _server(other) not in (None, _server(apart))
    }
    if "api_key_env" not in own and apart.api_key_env in taken:
        return apart.merged({"api_key_env": f"THINKPAUSE_{name.upper()}_API_KEY"})
    return apart


def _only(settings: ModelSettings, keys: set[str]) -> ModelSettings:
    return ModelSettings(**settings.model_dump(include=keys, exclude_unset=True))


def _embedded_instead(own: str | None, shared: str | None) -> bool:
    """A role that names an embedded model is not sent to the endpoint of a team that doesn't."""
    return bool(own and shared and catalogue.find(own) and not weights.is_embedded(shared))


def _server(settings: ModelSettings) -> str | None:
    """None for the embedded engine."""
    url = settings.base_url or (settings.model and os.environ.get("OPENAI_BASE_URL"))
    if not url and (settings.model is None or weights.is_embedded(settings.model)):
        return None
    return (url or "https://api.openai.com/v1").rstrip("/")
