"""The symnav under measurement, and the real packages that it is asked about."""

import os
import subprocess
from pathlib import Path

from harness.mcp import Client

REPO = Path(__file__).resolve().parents[2]


def corpus(name: str) -> Path:
    """Returns the folder of a corpus set, which is fetched if it is not there yet."""
    output = subprocess.check_output([REPO / "scripts/corpus", name], text=True)
    return Path(output.rstrip("\n"))


def symnav_binary() -> str:
    binary = os.environ.get("SYMNAV_BIN")
    if not binary:
        raise SystemExit("run this through scripts/bench, or set SYMNAV_BIN to a symnav binary")
    return binary


def start_symnav(**servers: str) -> Client:
    """Starts `symnav mcp` with a chosen server per language, such as `python="ty"`."""
    choices = {f"SYMNAV_SERVER_{language.upper()}": name for language, name in servers.items()}
    return Client([symnav_binary(), "mcp"], os.environ | choices)
