"""smpd under the service control manager."""

import re

from wine_tools import PREFIX, eventually, lines, windows_path, wine


def test_mistake_in_the_settings_becomes_the_services_exit_code() -> None:
    lines(wine("sc", "create", "mistaken", "binpath=", f"{windows_path(PREFIX / 'bin/smpd.exe')} -service -port x"))
    try:
        wine("sc", "start", "mistaken")
        eventually(lambda: "STOPPED" in wine("sc", "query", "mistaken").stdout)
        assert re.search(r"SERVICE_EXIT_CODE\s*: 2\b", wine("sc", "query", "mistaken").stdout)
    finally:
        wine("sc", "delete", "mistaken")
