"""An OpenAI-compatible endpoint that relays another's replies and verifies them."""

from thinkpause.integrations.proxy.app import create_app

__all__ = ["create_app"]
